package adopt

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/references"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/compare"
)

// ErrRelease is the Refusal of a difference that nobody made by hand. Leaving it is no failure.
var ErrRelease = errors.New("it is no edit, but a change that is not deployed yet, or another release; " +
	"--cause=release takes it")

var (
	errUnclear = errors.New("it may be an edit that left no record, such as a removal, " +
		"or a change that is not deployed yet; --cause=edit,unclear takes it")
	errNotAsked    = errors.New("it is an edit, which --cause leaves out")
	errHidden      = errors.New("it holds a credential, which is never written to a file")
	errSecretValue = errors.New("a value has taken the place of a reference to a Secret, and may be that Secret's")
	errTracking    = errors.New("the deployer adds it, so no file has it")
	errVariable    = errors.New("its value comes from a variable")
)

// otherCauses says why a finding is left whose cause was not asked for.
var otherCauses = map[report.Cause]error{
	report.Edit: errNotAsked, report.Release: ErrRelease, report.Unclear: errUnclear,
}

// choose returns the findings of an object that may be adopted, and refuses the rest.
func (p *Plan) choose(d *Drifted) (chosen []compare.Finding) {
	refusals := make([]error, len(d.Findings))
	byParent := map[string][]int{}
	for i, f := range d.Findings {
		cause := d.Causes[i]
		if cause == report.Unclear && wasScaled(f) {
			cause = report.Edit
		}
		if !slices.Contains(p.options.Causes, cause) {
			refusals[i] = otherCauses[cause]
		}
		parent := fields.Parent(f.Path).String()
		byParent[parent] = append(byParent[parent], i)
	}
	// A removal has no owner. It is part of an edit if the server would not store the edit without it,
	// or if the edit gave a list item another key.
	together := map[int][]int{}
	for i, f := range d.Findings {
		if f.Change != compare.Removed || !isAlternative(f.Path) && !canBeRekeyed(f.Path) {
			continue
		}
		for _, j := range byParent[fields.Parent(f.Path).String()] {
			other := d.Findings[j]
			if other.Change != compare.Removed && (excludes(other.Path, f.Path) || isRekeyed(f, other)) {
				refusals[i], together[i] = refusals[j], append(together[i], j)
			}
		}
	}
	for i, f := range d.Findings {
		if refusals[i] == nil {
			refusals[i] = valueRefusal(f)
		}
	}
	for removal, others := range together {
		for _, j := range others {
			if refusals[j] == nil && refusals[removal] == nil && replacesSecret(d.Findings[removal], d.Findings[j]) {
				refusals[j] = errSecretValue
			}
			refusals[j] = cmp.Or(refusals[j], refusals[removal])
			refusals[removal] = refusals[j]
		}
	}
	for i, f := range d.Findings {
		if refusals[i] == nil {
			chosen = append(chosen, f)
		} else {
			p.Outcomes = append(p.Outcomes, Outcome{ID: d.Input.ID, Path: f.Path.String(), Refusal: refusals[i]})
		}
	}
	return chosen
}

// wasScaled reports whether a replica count was set by a scaling that left no owner. A deployer
// owns the count that it sets, so the only other count with no owner is the default.
func wasScaled(f compare.Finding) bool {
	return f.Class == compare.Nobody && f.Path.String() == ".spec.replicas" && f.Live != nil && string(f.Live) != "1"
}

// valueRefusal says why a finding's live value must not take the declared one's place, or returns nil.
func valueRefusal(f compare.Finding) error {
	switch field := fields.LastName(f.Path); {
	case f.Tracking:
		return errTracking
	case f.Masked && f.Change != compare.Removed:
		return errHidden
	case f.Change == compare.Modified && replacesSecret(f, f):
		return errSecretValue
	case losesVariable(string(f.Desired), string(f.Live)),
		f.Change == compare.Removed && variable.MatchString(f.Path.String()),
		f.Change == compare.Modified && rules.FillsPlaceholder(field, stringsIn(f.Desired), stringsIn(f.Live)):
		return errVariable
	}
	return nil
}

func stringsIn(text json.RawMessage) (found []string) {
	var value any
	_ = json.Unmarshal(text, &value) // the comparator encoded it
	for _, leaf := range fields.Leaves(value) {
		if text, ok := leaf.(string); ok {
			found = append(found, text)
		}
	}
	return found
}

var variable = regexp.MustCompile(`\$\{[^}]+\}`)

func holdsVariable(v any) bool {
	hasVariable := func(leaf any) bool { return strings.Contains(fields.AsString(leaf), "${") }
	return slices.ContainsFunc(fields.Leaves(v), hasVariable)
}

// losesVariable reports whether a ${VARIABLE} is in one text more often than in the next.
func losesVariable(before, after string) bool {
	return len(lost(variable.FindAllString(before, -1), variable.FindAllString(after, -1))) > 0
}

// replacesSecret reports whether one finding removes a reference to a Secret, and the other adds a literal value.
func replacesSecret(gone, added compare.Finding) bool {
	count := func(path fieldpath.Path, text []byte) (secrets, literals int) {
		var value any
		_ = json.Unmarshal(text, &value) // an absent side names nothing
		references.Walk([]string{fields.LastName(path)}, value, func(path []string, leaf any) {
			if references.Kind(path) == "Secret" {
				secrets++
			} else if path[len(path)-1] == "value" && leaf != nil {
				literals++
			}
		})
		return secrets, literals
	}
	secretsBefore, literalsBefore := count(gone.Path, gone.Desired)
	secretsAfter, literalsAfter := count(added.Path, added.Live)
	return secretsAfter < secretsBefore && literalsAfter > literalsBefore
}

// canBeRekeyed reports whether a path ends in a port or a mount, whose key is a number or a path and not its name.
func canBeRekeyed(path fieldpath.Path) bool {
	lists := []string{"ports", "volumeMounts", "volumeDevices"}
	return len(path) > 1 && path[len(path)-1].Key != nil && slices.Contains(lists, fields.NameAt(path, 1))
}

// isRekeyed reports whether a removed and an added item of one list are one port or mount.
func isRekeyed(removed, added compare.Finding) bool {
	if added.Change != compare.Added || !canBeRekeyed(removed.Path) {
		return false
	}
	var was, is struct{ Name, SubPath, SubPathExpr string }
	if json.Unmarshal(removed.Desired, &was) != nil || json.Unmarshal(added.Live, &is) != nil {
		return false
	}
	// A Service may have only one port with no name, and a container any number.
	return was == is && (was.Name != "" || fields.Parent(removed.Path).String() == ".spec.ports")
}

// alternatives are the groups of neighbouring fields of which the server stores only one.
var alternatives = [][]string{
	{"value", "valueFrom"},
	{"configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef"},
	{"exec", "httpGet", "tcpSocket", "grpc", "sleep"},
	{"minAvailable", "maxUnavailable"},
	{"type", "rollingUpdate"},
	{"subPath", "subPathExpr"},
}

func isAlternative(path fieldpath.Path) bool {
	hasField := func(group []string) bool { return slices.Contains(group, fields.LastName(path)) }
	return isVolumeSource(path) || slices.ContainsFunc(alternatives, hasField)
}

// excludes reports whether two neighbouring fields cannot both be set.
func excludes(a, b fieldpath.Path) bool {
	if fields.LastName(a[:1]) != "spec" { // the keys of data and of labels are the user's own
		return false
	}
	return isVolumeSource(a) || slices.ContainsFunc(alternatives, func(group []string) bool {
		return slices.Contains(group, fields.LastName(a)) && slices.Contains(group, fields.LastName(b))
	})
}

func isVolumeSource(path fieldpath.Path) bool {
	return len(path) > 2 && fields.LastName(path[:len(path)-2]) == "volumes"
}
