package baseline

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"sync/atomic"
)

// saltedDigest identifies a masked finding's two values in a file that gets committed. Whoever has a digest
// can test guesses at a weak password, so the salt includes the live object's UID, which the file does not
// hold. The digest is also slow to compute, against someone who may read the UID but not the value.
type saltedDigest struct {
	salt, sum string
	// last remembers the latest answer of matches, as each comparison asks again.
	last atomic.Pointer[answer]
}

type answer struct {
	uid, values string
	matches     bool
}

// The parameters of the scheme. Stored files depend on them.
const (
	scheme     = "pbkdf2-sha256"
	iterations = 20_000
	sumLength  = 16
)

var saltedForm = regexp.MustCompile(`^` + scheme + `:(\w{1,64}):([0-9a-f]{32})$`)

func newSaltedDigest(f Finding) *saltedDigest {
	d := &saltedDigest{salt: rand.Text()}
	d.sum = d.of(f)
	return d
}

// parseSaltedDigest reads what String wrote. It returns nil for any other text.
func parseSaltedDigest(text string) *saltedDigest {
	parts := saltedForm.FindStringSubmatch(text)
	if parts == nil {
		return nil
	}
	return &saltedDigest{salt: parts[1], sum: parts[2]}
}

func (d *saltedDigest) String() string { return scheme + ":" + d.salt + ":" + d.sum }

func (f Finding) values() string { return f.declared + "/" + f.live }

func (d *saltedDigest) of(f Finding) string {
	sum, _ := pbkdf2.Key(sha256.New, f.values(), []byte(d.salt+f.uid), iterations, sumLength) // only a bad length fails
	return hex.EncodeToString(sum)
}

func (d *saltedDigest) matches(f Finding) bool {
	last := d.last.Load()
	if last == nil || last.uid != f.uid || last.values != f.values() {
		last = &answer{uid: f.uid, values: f.values(), matches: d.of(f) == d.sum}
		d.last.Store(last)
	}
	return last.matches
}
