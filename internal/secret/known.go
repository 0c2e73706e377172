package secret

import (
	"encoding/base64"
	"encoding/json"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/driftd/driftd/pkg/object"
)

// Known is the values of the Secrets that driftd has read, so that they are hidden wherever else they turn up.
// It keeps hashes, and not the values. It is safe for concurrent use. The zero value is ready, and a nil
// *Known masks by names and forms alone.
type Known struct {
	mu sync.RWMutex
	// bySecret has each Secret's values, oldest first. A former value stays for a while, as its copies do.
	bySecret map[object.ID][]entry
	// lastData has a hash of what each Secret that still exists held last, as most are read again unchanged.
	lastData map[object.ID]uint64
	// uses counts the Secrets that have each value.
	uses map[value]int
	// lengths counts, by the hash of their first bytes, the values of each length that are searched for.
	lengths map[uint64][]lengthCount
	// deleted has the Secrets that are gone and still in bySecret, oldest first.
	deleted []object.ID
}

// value identifies a text, and says how far it is hidden.
type value struct {
	sum   uint64
	reach reach
}

type entry struct {
	value
	head   uint64
	length int
}

type lengthCount struct{ length, count int }

// formerEntries is how many entries a Secret keeps beside those of its present values.
const formerEntries = 64

var seed = maphash.MakeSeed()

// sum hashes only the ends of a long text, so that a search takes linear time.
func sum(text string) uint64 {
	const end = 256
	if len(text) <= 2*end {
		return maphash.String(seed, text)
	}
	return maphash.Comparable(seed, [2]string{text[:end], text[len(text)-end:]}) + uint64(len(text))
}

// Read learns the values of an object, given as JSON, if it is a Secret. It reports whether any is new.
func (k *Known) Read(id object.ID, content []byte) bool {
	return Is(id) && k.Add(id, dataOf(content))
}

// Add learns values, by their keys, that came from the given object. It reports whether any is new.
func (k *Known) Add(id object.ID, data map[string]string) (news bool) {
	var dataSum uint64
	for key, text := range data {
		dataSum += maphash.Comparable(seed, [2]string{key, text})
	}
	k.mu.RLock()
	unchanged := k.lastData[id] == dataSum
	k.mu.RUnlock()
	if unchanged {
		return false
	}

	present := map[entry]bool{}
	for key, text := range data {
		for encoded, reach := range encodings(id, key, text) {
			head := sum(encoded[:min(len(encoded), shortestSearched)])
			present[entry{value{sum(encoded), reach}, head, len(encoded)}] = true
		}
	}
	if len(present) == 0 {
		return false
	}

	k.mu.Lock()
	defer k.mu.Unlock()
	if k.bySecret == nil {
		k.bySecret, k.uses, k.lengths = map[object.ID][]entry{}, map[value]int{}, map[uint64][]lengthCount{}
		k.lastData = map[object.ID]uint64{}
	}
	k.lastData[id] = dataSum
	k.deleted = slices.DeleteFunc(k.deleted, func(gone object.ID) bool { return gone == id })
	old := k.bySecret[id]
	next := slices.DeleteFunc(slices.Clone(old), func(e entry) bool { return present[e] })
	next = next[max(0, len(next)-formerEntries-len(present)):]
	for e := range present {
		news = news || k.uses[e.value] == 0
		next = append(next, e)
	}
	k.count(next, 1)
	k.count(old, -1)
	k.bySecret[id] = next
	return news
}

// maxDeleted is how many deleted Secrets keep their values hidden, as copies of those may remain.
const maxDeleted = 1000

// Deleted notes that a Secret is gone, so that short-lived ones do not pile up.
func (k *Known) Deleted(id object.ID) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.bySecret[id] == nil || slices.Contains(k.deleted, id) {
		return
	}
	delete(k.lastData, id)
	k.deleted = append(k.deleted, id)
	if len(k.deleted) > maxDeleted {
		k.count(k.bySecret[k.deleted[0]], -1)
		delete(k.bySecret, k.deleted[0])
		k.deleted = k.deleted[1:]
	}
}

// count adds entries to the indexes, or with a negative step takes them out.
func (k *Known) count(entries []entry, step int) {
	for _, e := range entries {
		k.uses[e.value] += step
		if k.uses[e.value] == 0 {
			delete(k.uses, e.value)
		}
		if e.reach == whole {
			continue
		}
		counts := k.lengths[e.head]
		i := slices.IndexFunc(counts, func(c lengthCount) bool { return c.length == e.length })
		if i < 0 {
			i, counts = len(counts), append(counts, lengthCount{length: e.length})
		}
		counts[i].count += step
		k.lengths[e.head] = slices.DeleteFunc(counts, func(c lengthCount) bool { return c.count == 0 })
		if len(k.lengths[e.head]) == 0 {
			delete(k.lengths, e.head)
		}
	}
}

// find returns where text has values of at least the given reach. Base64 that holds one counts whole.
func (k *Known) find(text string, least reach) []span {
	if k == nil {
		return nil
	}
	k.mu.RLock()
	defer k.mu.RUnlock()
	if len(k.uses) == 0 {
		return nil
	}
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && len(k.search(string(decoded), least)) > 0 {
		return []span{{0, len(text)}}
	}
	return k.search(text, least)
}

func (k *Known) search(text string, least reach) []span {
	if least == whole && k.uses[value{sum(strings.TrimSpace(text)), whole}] > 0 {
		return []span{{0, len(text)}}
	}
	var spans []span
	for from := 0; from+shortestSearched <= len(text); from++ {
		for _, c := range k.lengths[sum(text[from:from+shortestSearched])] {
			if to := from + c.length; to <= len(text) && k.has(text[from:to], max(least, inText)) {
				spans = append(spans, span{from, to})
			}
		}
	}
	return spans
}

func (k *Known) has(text string, least reach) bool {
	hash := sum(text)
	return k.uses[value{hash, inNames}] > 0 || least <= inText && k.uses[value{hash, inText}] > 0
}

// InName reports whether a map's key or a list item's name holds a known credential, so that no path may show it.
func (k *Known) InName(name string) bool { return len(k.find(name, inNames)) > 0 }

// Text returns a message, or any other text, with its credentials hidden.
func (k *Known) Text(text string) string {
	spans := append(credentialsIn(text), k.find(text, whole)...)
	return replace(text, merged(spans), func(string) string { return Hidden })
}

// TextAbout is Text for a message that may quote the given JSON objects. It
// also hides their credentials where it quotes them without their names.
func (k *Known) TextAbout(message string, objects ...[]byte) string {
	var quoted []string
	for _, content := range objects {
		m := &masker{known: k}
		m.json(place{}, content)
		for text := range m.hidden {
			if len(text) >= shortestCredential {
				escaped, _ := json.Marshal(text) // any string can be encoded
				inGo, inJSON := strings.Trim(strconv.Quote(text), `"`), strings.Trim(string(escaped), `"`)
				quoted = append(quoted, text, inGo, inJSON)
			}
		}
	}
	return k.Text(Redact(message, quoted))
}
