package source

import (
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// Learn adds what a manifest holds to known, if it is a Secret's. It reports whether any value is new.
func (p *Policy) Learn(known *secret.Known, o *manifest.Object) bool {
	id := o.IDIn(p.Namespace)
	return secret.Is(id) && known.Read(id, o.JSON())
}

// LearnValues adds the Secrets of the named application's policy to known. It reports whether any is new.
func (p *Policy) LearnValues(known *secret.Known, application string) bool {
	return known.Add(object.ID{Kind: "Application", Name: application}, p.Secrets)
}
