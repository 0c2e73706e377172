package compare

import "math"

// quirk is a way in which a built-in field departs from what its schema implies.
type quirk uint8

const (
	// skipped fields are the server's to write, or repeat another field.
	skipped quirk = iota + 1
	// pointer marks pointers in the types that client-go does not have.
	pointer
	// marker fields mean something even when they are empty.
	marker
	// sequence is a keyed list whose items run in order.
	sequence
	// variables is a keyed list whose items may refer to earlier ones.
	variables
	// bag is an atomic list whose order means nothing.
	bag
	// byValue fields are drift even if nobody owns them.
	byValue
)

var quirks = map[string]quirk{
	"ObjectMeta.creationTimestamp": skipped,
	"PodSpec.serviceAccount":       skipped,
	// In a StatefulSet's claim templates.
	"PersistentVolumeClaim.apiVersion": skipped,
	"PersistentVolumeClaim.kind":       skipped,
	"PersistentVolumeClaim.status":     skipped,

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

	"Volume.emptyDir":                     marker,
	"PodSpec.initContainers":              sequence,
	"Container.env":                       variables,
	"HorizontalPodAutoscalerSpec.metrics": bag,
	// The server restores it from its alias, and records no owner.
	"PodSpec.serviceAccountName": byValue,
}

const stillGated = math.MaxInt

// gates holds, for each field behind a feature gate, the first minor version that
// keeps it by default. A struct needs an entry only inside an atomic value:
// elsewhere managedFields shows that the server dropped it.
var gates = map[string]int{
	"CSIDriverSpec.nodeAllocatableUpdatePeriodSeconds":    34,
	"Container.resizePolicy":                              33,
	"Container.restartPolicy":                             stillGated,
	"Container.restartPolicyRules":                        stillGated,
	"CustomResourceDefinitionVersion.selectableFields":    31,
	"DeviceClassSpec.extendedResourceName":                stillGated,
	"DeviceConstraint.distinctAttribute":                  stillGated,
	"DeviceRequest.firstAvailable":                        34,
	"DeviceSubRequest.capacity":                           stillGated,
	"DeviceSubRequest.tolerations":                        stillGated,
	"EndpointHints.forNodes":                              33,
	"EnvVarSource.fileKeyRef":                             stillGated,
	"ExactDeviceRequest.capacity":                         stillGated,
	"ExactDeviceRequest.tolerations":                      stillGated,
	"HPAScalingRules.tolerance":                           stillGated,
	"JobSpec.managedBy":                                   32,
	"Lifecycle.stopSignal":                                stillGated,
	"PersistentVolumeClaimSpec.dataSource":                24,
	"PersistentVolumeClaimSpec.volumeAttributesClassName": 34,
	"PersistentVolumeSpec.volumeAttributesClassName":      34,
	"PodAffinityTerm.matchLabelKeys":                      31,
	"PodAffinityTerm.mismatchLabelKeys":                   31,
	"PodSecurityContext.seLinuxChangePolicy":              33,
	"PodSecurityContext.supplementalGroupsPolicy":         33,
	"PodSpec.hostUsers":                                   33,
	"PodSpec.hostnameOverride":                            stillGated,
	"RollingUpdateStatefulSetStrategy.maxUnavailable":     stillGated,
	"SecurityContext.procMount":                           33,
	"ServiceSpec.trafficDistribution":                     31,
	"SuccessPolicy.rules":                                 31,
	"TypedObjectReference.namespace":                      stillGated,
	"VolumeMount.recursiveReadOnly":                       31,
	"VolumeProjection.clusterTrustBundle":                 stillGated,
	"VolumeProjection.podCertificate":                     stillGated,
}

const namespaceLabel = "kubernetes.io/metadata.name"

// rewrite does to a declared value what the server does to it on the way in.
func rewrite(typeName string, declared map[string]any) {
	switch typeName {
	case "PodSpec":
		if isZero(declared["serviceAccountName"]) && !isZero(declared["serviceAccount"]) {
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
		if selector := asMap(declared["selector"]); selector != nil && isZero(selector["matchLabels"]) && isZero(selector["matchExpressions"]) {
			declared["selector"] = nil
		}
	case "Namespace":
		delete(asMap(dig(declared, "metadata", "labels")), namespaceLabel)
	case "ClusterRole":
		if declared["aggregationRule"] != nil {
			delete(declared, "rules")
		}
	case "ServiceAccount":
		for i, secret := range asList(declared["secrets"]) {
			reference := map[string]any{}
			if name := asMap(secret)["name"]; !isZero(name) {
				reference["name"] = name
			}
			asList(declared["secrets"])[i] = reference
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
	if preset, ok := presets[key]; ok {
		f.preset = preset
	}
	f.fill, f.quirk, f.gatedUntil = fillers[key], quirks[key], gates[key]
	f.keepsZero = f.keepsZero || f.quirk == pointer
	if fill, ok := memberFillers[key]; ok && f.items != nil {
		f.items.fill = fill
	} else if ok && f.values != nil {
		f.values.fill = fill
	}
}
