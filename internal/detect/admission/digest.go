package admission

import (
	"hash/maphash"
	"reflect"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/object"
)

// The seed never leaves the process, so a digest cannot be tried against guesses of a Secret's value.
var seed = maphash.MakeSeed()

// digest identifies the state that a write leaves an object in, less its status.
type digest struct {
	// metadata covers the labels, generation and managedFields, which are the
	// same in every API version and are all that the scan sees.
	metadata uint64
	content  uint64
}

func digestOf(live *object.Live, body map[string]any) digest {
	metadata, _ := body["metadata"].(map[string]any)
	d := digest{metadata: pair(hashValue(metadata["labels"]), live.Generation), content: hashValue(body)}
	for _, m := range live.Managers {
		fields, _ := object.Decode([]byte(m.Fields.Value())) // ParseLive has found it to be an object
		entry := [...]string{m.Name, m.Operation, m.Subresource, m.APIVersion}
		d.metadata += pair(hashValue(fields), pair(m.Unix, entry))
	}
	return d
}

func pair[A, B comparable](a A, b B) uint64 {
	return maphash.Comparable(seed, struct {
		a A
		b B
	}{a, b})
}

// hashValue ignores the order of keys. It takes null, an empty list and an
// absent field as the same, since storage turns one into another.
func hashValue(value any) (sum uint64) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		sum = 1
		for key, member := range value {
			if hash := hashValue(member); hash != 0 {
				sum += pair(key, hash)
			}
		}
	case []any:
		for _, item := range value {
			sum = pair(sum, hashValue(item))
		}
	default:
		sum = maphash.Comparable(seed, value)
	}
	return sum
}

// diff calls visit with each value that differs, at any depth, and the hash of
// the field names that lead to it. List items are paired by position.
func diff(path uint64, was, is any, visit func(path uint64, is any)) (differs bool) {
	wasMap, isMap, wasList, isList := fields.AsMap(was), fields.AsMap(is), fields.AsList(was), fields.AsList(is)
	switch {
	case len(wasMap)+len(isMap) > 0:
		for key, member := range isMap {
			differs = diff(pair(path, key), wasMap[key], member, visit) || differs
		}
		for key, member := range wasMap {
			if _, kept := isMap[key]; !kept {
				differs = diff(pair(path, key), member, nil, visit) || differs
			}
		}
	case len(wasList)+len(isList) > 0:
		for i := range max(len(wasList), len(isList)) {
			differs = diff(path, itemAt(wasList, i), itemAt(isList, i), visit) || differs
		}
	default:
		differs = !reflect.DeepEqual(was, is)
	}
	if differs {
		visit(path, is)
	}
	return differs
}

func itemAt(list []any, i int) any {
	if i < len(list) {
		return list[i]
	}
	return nil
}
