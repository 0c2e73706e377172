package scan

import (
	"bytes"
	"compress/flate"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"io"
	"sync"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/object"
)

// version is the last that the scan saw of an object that a deployer or a person made. It is never modified.
type version struct {
	uid      string
	managers []object.Manager
	// body is compressed, as it is read again only when the object changes. sum is of the text before that.
	body []byte
	sum  uint64
	// changes has what people have done to the object since the scan first saw it, sorted by path.
	changes []change
}

var compressors = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // it fails only for an unknown level
	return w
}}

// newVersion takes an object whose Secret values are digests already.
func newVersion(live *object.Live, changes []change) *version {
	w := compressors.Get().(*flate.Writer)
	defer compressors.Put(w)
	var body bytes.Buffer
	w.Reset(&body)
	_, _ = w.Write(live.Body) // a Buffer takes everything
	_ = w.Close()
	return &version{
		uid: live.UID, managers: live.Managers, changes: changes,
		body: bytes.Clone(body.Bytes()), sum: maphash.Bytes(seed, live.Body),
	}
}

func (v *version) hasBodyOf(live *object.Live) bool { return v.sum == maphash.Bytes(seed, live.Body) }

func (v *version) live() (*object.Live, error) {
	body, err := io.ReadAll(flate.NewReader(bytes.NewReader(v.body)))
	return &object.Live{UID: v.uid, Body: body, Managers: v.managers}, err
}

// digestKey is known to this process alone, so that a digest cannot be used to guess a password.
var digestKey = []byte(rand.Text())

// withoutSecretValues replaces a Secret's values by keyed digests. It does
// the same to its annotations, in which tools keep copies of the data.
func withoutSecretValues(id object.ID, live *object.Live) (*object.Live, error) {
	if !secret.Is(id) {
		return live, nil
	}
	content, err := object.Decode(live.Body)
	if err != nil {
		return nil, fmt.Errorf("%s is not valid JSON", id) // the decoder's error would quote it
	}
	for _, values := range []any{content["data"], fields.AsMap(content["metadata"])["annotations"]} {
		for key, value := range fields.AsMap(values) {
			digest := hmac.New(sha256.New, digestKey)
			fmt.Fprint(digest, value)
			fields.AsMap(values)[key] = digest.Sum(nil)
		}
	}
	digested := *live
	digested.Body, err = json.Marshal(content)
	return &digested, err
}
