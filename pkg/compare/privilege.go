package compare

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/wildcard"
)

// privileges holds the fields of a pod that give it more power, each with a test of its value.
var privileges = map[string]func(v any) bool{
	"allowPrivilegeEscalation": isTrue,
	"appArmorProfile":          isUnconfined,
	"capabilities":             func(v any) bool { return isSet(fields.Nested(v, "add")) },
	"command":                  isSet,
	"hostIPC":                  isTrue,
	"hostNetwork":              isTrue,
	"hostPID":                  isTrue,
	"hostPath":                 isSet,
	"hostPort":                 isSet,
	"hostProcess":              isTrue,
	"privileged":               isTrue,
	"procMount":                func(v any) bool { return v == "Unmasked" },
	"runAsNonRoot":             func(v any) bool { return v == false },
	"runAsUser":                func(v any) bool { return v == int64(0) },
	"seccompProfile":           isUnconfined,
	"serviceAccountName":       func(v any) bool { return isSet(v) && v != "default" },
	"shareProcessNamespace":    isTrue,
}

// podFields are the names by which a pod is recognised inside a custom resource.
var podFields = []string{
	"containers", "initContainers", "volumes", "template", "podTemplate", "podSpec", "securityContext",
}

// freeformFields hold users' own words as keys, which may be those of a privilege.
var freeformFields = []string{"metadata", "nodeSelector", "openAPIV3Schema", "selector"}

// accessKinds grant access by their content, so that any addition to one may widen it.
var accessKinds = []string{"*.rbac.authorization.k8s.io", "*NetworkPolicy.*", "AuthorizationPolicy.security.istio.io"}

// strictFields are the atomic lists that take no extra items, by kind.
var strictFields = map[string]string{
	"MutatingWebhookConfiguration":   "rules",
	"ValidatingWebhookConfiguration": "rules",
}

func isSet(v any) bool { return !fields.IsZero(v) }

func isTrue(v any) bool { return v == true }

func isUnconfined(v any) bool { return fields.Nested(v, "type") == "Unconfined" }

// widensPrivilege reports whether an addition gives a pod or an identity more power.
func (cl *classifier) widensPrivilege(d difference) bool {
	if under(d.path, "metadata") || under(d.path, "data") {
		return false
	}
	inPod := d.field.schemaSource == builtin
	if inPod && cl.grantsAccess() {
		return true
	}
	// A test may need the value's parents, so give it back its place in the object.
	v := d.live
	for _, element := range slices.Backward(d.path) {
		if element.FieldName == nil {
			v = []any{v}
		} else {
			v = map[string]any{*element.FieldName: v}
		}
	}
	return holdsPrivilege(v, inPod)
}

func holdsPrivilege(v any, inPod bool) bool {
	for name, child := range fields.AsMap(v) {
		if test := privileges[name]; inPod && test != nil && test(child) {
			return true
		}
		if !slices.Contains(freeformFields, name) && holdsPrivilege(child, inPod || slices.Contains(podFields, name)) {
			return true
		}
	}
	return slices.ContainsFunc(fields.AsList(v), func(item any) bool { return holdsPrivilege(item, inPod) })
}

func (cl *classifier) grantsAccess() bool {
	return wildcard.MatchAny(accessKinds, cl.ID.GroupKind().String())
}

// changesMeaning reports whether an extra inside an atomic value alters what was
// declared, instead of standing beside it: another argument, verb or webhook rule.
func (cl *classifier) changesMeaning(extra difference) bool {
	isScalarItem := extra.path[len(extra.path)-1].FieldName == nil && fields.AsMap(extra.live) == nil
	name, isStrict := strictFields[cl.ID.Kind]
	isStrictField := func(e fieldpath.PathElement) bool { return e.FieldName != nil && *e.FieldName == name }
	return isScalarItem || cl.grantsAccess() || isStrict && slices.ContainsFunc(extra.path, isStrictField)
}

// codeFields decide what a container runs.
var codeFields = []string{"args", "containers", "env", "envFrom", "initContainers"}

// isScriptedCode reports whether a script added a container, or changed
// what one runs. An operator may do that by design.
func isScriptedCode(dec decision) bool {
	name := fields.LastName(dec.path)
	if name == "" {
		name = fields.NameAt(dec.path, 1) // a list's item goes by the list's name
	} else if dec.field.member {
		return false // a map's key is a user's own word
	}
	return dec.field.schemaSource == builtin && slices.Contains(codeFields, name) && knowntools.IsScript(dec.owner.Name)
}
