package scan

import (
	"bytes"
	"compress/flate"
	"hash/maphash"
	"io"
	"slices"
	"sync"

	"github.com/driftd/driftd/pkg/compare"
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

// needsVersion reports whether a deployer or a person may have made the object, so that its last version is kept.
// An unlisted manager counts as a script unless the object has an owner reference, as an operator's objects do.
func (c classifier) needsVersion(v verdict, live *object.Live) bool {
	isUnlisted := func(m object.Manager) bool {
		return m.Subresource == "" && c.comparator.Classify(m) == compare.Unlisted
	}
	return v.origin != other ||
		slices.ContainsFunc(live.Managers, isUnlisted) && !bytes.Contains(live.Body, []byte(`"ownerReferences":`))
}

// advance returns the version to keep of an object, and the write that led to it from the last one.
// The write is nil for a new object, and for one whose content is as it was.
func (s *Scanner) advance(last *version, a *arrival) (*version, *write, error) {
	id, live := a.id, a.live
	if last == nil || last.uid != live.UID {
		changes, err := s.recall(a)
		return newVersion(live, changes), nil, err
	}
	if len(last.changes) == 0 && last.hasBodyOf(live) {
		same := *last
		same.managers = live.Managers
		return &same, nil, nil
	}
	before, err := last.live()
	if err != nil {
		return nil, nil, err
	}
	autoscaled := func(c change) bool { return s.isAutoscaling(id, c) }
	step, err := s.classifier().readWrite(id, before, live, autoscaled)
	if err != nil {
		return nil, nil, err
	}
	if a.verdict.origin == byHand { // there is no deployed state that its changes would depart from
		return newVersion(live, nil), step, nil
	}
	// A new autoscaler's first scaling can arrive before the autoscaler does, and is dropped with the next status.
	return newVersion(live, slices.DeleteFunc(standingAfter(last.changes, step), autoscaled)), step, nil
}
