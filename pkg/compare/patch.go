package compare

import (
	"slices"

	"github.com/driftd/driftd/internal/knowntools"
)

// requiredFields holds what validation requires of a built-in type although its schema does not say so.
var requiredFields = map[string]func(holder map[string]any) bool{
	"Container.image": alwaysRequired,
	"ServiceSpec.ports": func(spec map[string]any) bool {
		return spec["clusterIP"] != "None" && spec["type"] != "ExternalName"
	},
}

func alwaysRequired(map[string]any) bool { return true }

// isRequired reports whether no whole manifest could lack the current undeclared field.
func (d *differ) isRequired(f *field) bool {
	if d.atomic || d.adding {
		return false // its parent is undeclared too
	}
	return f.required != nil && f.required(d.at[len(d.at)-1].holder) ||
		len(d.at) == 1 && d.at.name(0) == "spec" && f.schemaSource == builtin
}

// isPatch reports whether the manifest declares only part of an object that something else deploys.
func (cl *classifier) isPatch() bool { return len(cl.undeclaredRequired) > 0 || cl.patchTool != "" }

// deploysBase reports whether an owner deploys the object that the manifest patches.
func (cl *classifier) deploysBase(o owner) bool {
	switch {
	case o.class == Nobody:
		return len(cl.undeclaredRequired) > 0
	case o.class == Person && o.Name != "kubectl-create", o.Name == knowntools.RepairManager:
		return false
	case cl.patchTool != "" && o.class == Deployer && (o.tool == nil || o.tool.Name != cl.patchTool):
		return true
	}
	return o.class == Deployer && o.held == 0 && cl.patchTool == "" ||
		slices.ContainsFunc(cl.undeclaredRequired, o.owns)
}
