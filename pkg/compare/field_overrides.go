package compare

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
)

// override is a way in which a built-in field departs from what its schema implies.
type override uint8

const (
	// skipped fields are the server's to write, or repeat another field.
	skipped override = iota + 1
	// pointer marks pointers in the types that client-go does not have.
	pointer
	// presenceMatters fields mean something even when they are empty.
	presenceMatters
	// orderedList is a keyed list whose items run in order.
	orderedList
	// envList is a keyed list whose items may refer to earlier ones.
	envList
	// unorderedList is an atomic list whose order means nothing.
	unorderedList
	// byValue fields are drift even if nobody owns them.
	byValue
	// mergedTolerations is a list from which admission drops the items that others cover.
	mergedTolerations
)

var overrides = map[string]override{
	"ObjectMeta.creationTimestamp": skipped,
	"PodSpec.serviceAccount":       skipped,
	// In a StatefulSet's claim templates.
	"PersistentVolumeClaim.apiVersion": skipped,
	"PersistentVolumeClaim.kind":       skipped,
	"PersistentVolumeClaim.status":     skipped,
	// The server overwrites these with the requester's.
	"CertificateSigningRequestSpec.extra":    skipped,
	"CertificateSigningRequestSpec.groups":   skipped,
	"CertificateSigningRequestSpec.uid":      skipped,
	"CertificateSigningRequestSpec.username": skipped,

	"CustomResourceSubresources.status": pointer,
	"JSONSchemaProps.default":           pointer,
	"JSONSchemaProps.maxItems":          pointer,
	"JSONSchemaProps.maxLength":         pointer,
	"JSONSchemaProps.maxProperties":     pointer,
	"JSONSchemaProps.maximum":           pointer,
	"JSONSchemaProps.minItems":          pointer,
	"JSONSchemaProps.minLength":         pointer,
	"JSONSchemaProps.minProperties":     pointer,
	"JSONSchemaProps.minimum":           pointer,

	"Volume.emptyDir":                     presenceMatters,
	"PodSpec.initContainers":              orderedList,
	"PodSpec.tolerations":                 mergedTolerations,
	"Container.env":                       envList,
	"HorizontalPodAutoscalerSpec.metrics": unorderedList,
	// The server restores it from its alias, and records no owner.
	"PodSpec.serviceAccountName": byValue,
}

// selfDeleting holds the kinds whose objects delete themselves, each with the field that asks for it.
var selfDeleting = map[schema.GroupKind][]string{
	{Group: "batch", Kind: "Job"}: {"spec", "ttlSecondsAfterFinished"},
}

// convertedFields are the annotations in which an old API version shows the fields of a newer one.
var convertedFields = []string{
	"autoscaling.alpha.kubernetes.io/behavior", "autoscaling.alpha.kubernetes.io/metrics",
	"autoscaling.alpha.kubernetes.io/scale-down-tolerance", "autoscaling.alpha.kubernetes.io/scale-up-tolerance",
}

func isConvertedField(path fieldpath.Path) bool {
	key, ok := metadataKey(path)
	return ok && slices.Contains(convertedFields, key)
}

// serverSetFields are in an export, and in no manifest that someone wrote.
var serverSetFields = []fieldpath.Path{
	fieldpath.MakePathOrDie("spec", "clusterIPs"),
	fieldpath.MakePathOrDie("metadata", "annotations", "deployment.kubernetes.io/revision"),
	fieldpath.MakePathOrDie("metadata", "annotations", "deprecated.daemonset.template.generation"),
	fieldpath.MakePathOrDie("metadata", "annotations", "pv.kubernetes.io/bind-completed"),
}

// defaultedFrom names, for a default that is computed once, the field beside it that it came from.
var defaultedFrom = map[string]string{"imagePullPolicy": "image", "pullPolicy": "reference"}

const namespaceLabel = "kubernetes.io/metadata.name"

// rewrite does to a declared value what the server does to it on the way in.
func rewrite(typeName string, declared map[string]any) {
	switch typeName {
	case "PodSpec":
		if fields.IsZero(declared["serviceAccountName"]) && !fields.IsZero(declared["serviceAccount"]) {
			declared["serviceAccountName"] = declared["serviceAccount"]
		}
	case "ServiceSpec":
		if declared["sessionAffinity"] != "ClientIP" {
			delete(declared, "sessionAffinityConfig")
		}
		if declared["type"] == "ExternalName" {
			delete(declared, "internalTrafficPolicy")
		}
	case "JobSpec":
		if selector := fields.AsMap(declared["selector"]); selector != nil &&
			fields.IsZero(selector["matchLabels"]) && fields.IsZero(selector["matchExpressions"]) {
			declared["selector"] = nil
		}
	case "Namespace":
		delete(fields.AsMap(fields.Nested(declared, "metadata", "labels")), namespaceLabel)
	case "ClusterRole":
		if declared["aggregationRule"] != nil {
			delete(declared, "rules")
		}
	case "ServiceAccount":
		for i, secret := range fields.AsList(declared["secrets"]) {
			reference := map[string]any{}
			if name := fields.AsMap(secret)["name"]; !fields.IsZero(name) {
				reference["name"] = name
			}
			fields.AsList(declared["secrets"])[i] = reference
		}
	}
}

// consultTables adds what this package knows of a built-in type's field.
func (f *field) consultTables(typeName, name string) {
	if typeName == "EphemeralContainer" {
		typeName = "Container"
	} else if holdsSchema(typeName) {
		typeName = "JSONSchemaProps"
	}
	key := typeName + "." + name
	if staticDefault, ok := staticDefaults[key]; ok {
		f.staticDefault = staticDefault
	}
	f.computedDefault, f.override, f.gatedUntil = computedDefaults[key], overrides[key], gates[key]
	if required, ok := requiredFields[key]; ok {
		f.required = required
	}
	f.keepsZero = f.keepsZero || f.override == pointer
	if computedDefault, ok := memberDefaults[key]; ok && f.items != nil {
		f.items.computedDefault = computedDefault
	} else if ok && f.values != nil {
		f.values.computedDefault = computedDefault
	}
}
