package manifest

import (
	"strings"

	"github.com/driftd/driftd/internal/secret"
)

// checkSecretIdentity refuses what may be a Secret, if a slip has put its values where they would be shown.
func (p *Parser) checkSecretIdentity(o *Object, top fields, line int) {
	kind, _, _ := strings.Cut(o.Kind, " ")
	if !strings.EqualFold(kind, "Secret") && !top.has("stringData") && !top.has("data") {
		return
	}
	// These four are shown everywhere, and may have run on into the lines below them.
	for _, field := range [][2]string{
		{"apiVersion", o.APIVersion}, {"kind", o.Kind}, {"metadata.namespace", o.Namespace}, {"metadata.name", o.Name},
	} {
		if !secret.RunsOn(field[1]) {
			continue
		}
		hint := secret.RunOn
		if strings.Contains(field[1], "{{") {
			hint = hintTemplate
		}
		p.fail(Errorf(line, ReasonInvalid, "the object's %s has a space in it: %s", field[0], hint))
	}
	if o.Kind == "ConfigMap" && top.keepsDataOfSecret() {
		p.fail(Errorf(line, ReasonInvalid,
			"the ConfigMap would take the data of the Secret above it: is a --- missing?"))
	}
}

// keepsDataOfSecret reports whether a Secret and the object after it, with no --- between them, have one set of data.
func (f fields) keepsDataOfSecret() bool {
	hasSecret, sets := false, 0
	for _, m := range f {
		hasSecret = hasSecret || m.key == "kind" && m.value.Value == "Secret"
		if m.key == "data" || m.key == "stringData" {
			sets++
		}
	}
	return hasSecret && sets == 1 && f.has("data")
}
