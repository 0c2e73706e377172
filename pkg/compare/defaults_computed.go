package compare

import (
	"math"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/fields"
)

// defaultFunc tells whether the server put an undeclared value where it is.
type defaultFunc func(fieldContext) certainty

type certainty uint8

const (
	notDefault certainty = iota
	// maybeDefault is for a value that the server may have chosen, and so may a
	// person. Ownership decides.
	maybeDefault
	isDefault
)

func defaultIf(condition bool) certainty {
	if condition {
		return isDefault
	}
	return notDefault
}

// fieldContext is an undeclared value in a live object.
type fieldContext struct {
	kind string
	// declared is the whole manifest.
	declared map[string]any
	at       pathStack
	value    any
}

// near returns a field of the live object that lies up levels above the value.
// Level 0 holds the value itself. A list's items have no level 0.
func (c fieldContext) near(up int, name string) any {
	if up >= len(c.at) {
		return nil
	}
	return c.at[len(c.at)-1-up].holder[name]
}

func (c fieldContext) sibling(name string) any { return c.near(0, name) }

func (c fieldContext) key() string { return c.at.name(0) }

func (c fieldContext) rootField(names ...string) any { return fields.Nested(c.at[0].holder, names...) }

func always(fieldContext) certainty { return isDefault }

func assigned(fieldContext) certainty { return maybeDefault }

// only limits a defaultFunc to one kind: what admission does to a Pod, it does not do to a template.
func only(kind string, computedDefault defaultFunc) defaultFunc {
	return func(s fieldContext) certainty {
		if s.kind != kind {
			return notDefault
		}
		return computedDefault(s)
	}
}

func copyOf(sibling string) defaultFunc {
	return func(s fieldContext) certainty { return defaultIf(identical(s.value, s.sibling(sibling))) }
}

// entryOf recognises a map entry that is copied from one of the maps beside its own.
func entryOf(maps ...string) defaultFunc {
	return func(s fieldContext) certainty {
		for _, name := range maps {
			if source, ok := fields.AsMap(s.near(1, name))[s.key()]; ok {
				return defaultIf(source == s.value)
			}
		}
		return notDefault
	}
}

// A pull policy is chosen once, from the tag, and outlives that tag.
func pullPolicyFor(imageField string) defaultFunc {
	return func(s fieldContext) certainty {
		image, _, pinned := strings.Cut(fields.AsString(s.sibling(imageField)), "@")
		_, tag, tagged := strings.Cut(image[strings.LastIndexByte(image, '/')+1:], ":")
		policy := "IfNotPresent"
		if tag == "latest" || !tagged && !pinned && image != "" {
			policy = "Always"
		}
		switch s.value {
		case policy:
			return isDefault
		case "Always", "IfNotPresent":
			return maybeDefault
		}
		return notDefault
	}
}

// Before 1.28 templates got this default too, and they keep it.
func hostNetworkPort(s fieldContext) certainty {
	const podSpec = 4 // containers[i].ports[j].hostPort
	return defaultIf(s.near(podSpec, "hostNetwork") == true && s.value == s.sibling("containerPort"))
}

func sourcelessVolume(s fieldContext) certainty {
	declared := s.at[len(s.at)-2].item
	return defaultIf(len(fields.AsMap(s.value)) == 0 && len(withoutNulls(fields.AsMap(declared))) == 1)
}

func listKind(s fieldContext) certainty {
	return defaultIf(s.value == fields.AsString(s.sibling("kind"))+"List")
}

func singular(s fieldContext) certainty {
	return defaultIf(s.value == strings.ToLower(fields.AsString(s.sibling("kind"))))
}

func scalingPolicies(s fieldContext) certainty {
	policies := []any{map[string]any{"type": "Percent", "value": 100, "periodSeconds": 15}}
	if s.at.name(1) == "scaleUp" {
		policies = []any{map[string]any{"type": "Pods", "value": 4, "periodSeconds": 15}, policies[0]}
	}
	return defaultIf(identical(s.value, policies))
}

func scaleUpWindow(s fieldContext) certainty {
	return defaultIf(s.at.name(1) == "scaleUp" && fields.IsZero(s.value))
}

func backoffLimit(s fieldContext) certainty {
	if s.sibling("backoffLimitPerIndex") != nil {
		return defaultIf(s.value == int64(math.MaxInt32))
	}
	return defaultIf(s.value == int64(6))
}

func podReplacementPolicy(s fieldContext) certainty {
	if s.sibling("podFailurePolicy") != nil {
		return defaultIf(s.value == "Failed")
	}
	return defaultIf(s.value == "TerminatingOrFailed")
}

// Policy types that outlive the rules they came from deny all egress, or enforce
// none, so they are held to what the manifest implies today.
func policyTypes(s fieldContext) certainty {
	if fields.Nested(s.declared, "spec", "egress") != nil {
		return defaultIf(identical(s.value, []any{"Ingress", "Egress"}))
	}
	return defaultIf(identical(s.value, []any{"Ingress"}))
}

func templateLabels(s fieldContext) certainty {
	return defaultIf(identical(s.value, s.rootField("spec", "template", "metadata", "labels")))
}

func aggregatedRules(s fieldContext) certainty { return defaultIf(s.sibling("aggregationRule") != nil) }

func subjectGroup(s fieldContext) certainty { return defaultIf(s.value == rbacGroup) }

// A cluster IP cannot be changed, so whoever owns one only copied it. A headless Service is a choice.
func clusterIP(s fieldContext) certainty { return defaultIf(s.value != "None") }

func ipFamilies(s fieldContext) certainty {
	return max(defaultIf(len(fields.AsList(s.value)) == 1), maybeDefault)
}

func secondFamily(s fieldContext) certainty {
	policy := s.near(1, "ipFamilyPolicy")
	return defaultIf(s.at[len(s.at)-1].index == 1 && (policy == "PreferDualStack" || policy == "RequireDualStack"))
}

func generatedLabel(s fieldContext) certainty {
	switch s.kind {
	case "Namespace":
		return defaultIf(s.key() == namespaceLabel)
	case "Pod":
		// Admission copies these from the node that the Pod is bound to.
		isTopology := s.key() == "topology.kubernetes.io/zone" || s.key() == "topology.kubernetes.io/region"
		return defaultIf(len(s.at) == 3 && isTopology)
	case "Job":
		if name := strings.TrimPrefix(s.key(), "batch.kubernetes.io/"); name == "controller-uid" || name == "job-name" {
			return isDefault
		}
		fallthrough
	case "ReplicationController":
		// One that has no labels takes its template's.
		return defaultIf(len(s.at) == 3 && s.value == s.rootField("spec", "template", "metadata", "labels", s.key()))
	}
	return notDefault
}

func tokenVolume(s fieldContext) certainty {
	return defaultIf(strings.HasPrefix(fields.AsString(fields.AsMap(s.value)["name"]), "kube-api-access-"))
}

func tokenData(s fieldContext) certainty {
	return defaultIf(s.near(1, "type") == "kubernetes.io/service-account-token" &&
		slices.Contains([]string{"token", "ca.crt", "namespace", "service-ca.crt"}, s.key()))
}

// A Pod's request defaults to its limit, or else comes from a LimitRange.
func podRequest(s fieldContext) certainty { return max(entryOf("limits")(s), maybeDefault) }

func runtimeClassLabel(s fieldContext) certainty {
	return defaultIf(s.near(1, "runtimeClassName") != nil)
}

// admittedToleration knows the tolerations of DefaultTolerationSeconds,
// PodTolerationRestriction, ExtendedResourceToleration and RuntimeClass.
func admittedToleration(s fieldContext) certainty {
	toleration := fields.AsMap(s.value)
	switch key := fields.AsString(toleration["key"]); key {
	case "node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable":
		return defaultIf(toleration["effect"] == "NoExecute" && toleration["tolerationSeconds"] != nil)
	case "node.kubernetes.io/memory-pressure":
		return isDefault
	default:
		requests := func(container any) bool { return fields.Nested(container, "resources", "limits", key) != nil }
		return defaultIf(s.near(1, "runtimeClassName") != nil ||
			slices.ContainsFunc(fields.AsList(s.near(1, "containers")), requests))
	}
}

// A Pod's matchLabelKeys are merged into the selector beside them.
func mergedLabelKey(s fieldContext) certainty {
	const term = 2 // labelSelector.matchExpressions[i]
	key := any(fields.AsString(fields.AsMap(s.value)["key"]))
	return defaultIf(slices.Contains(fields.AsList(s.near(term, "matchLabelKeys")), key) ||
		slices.Contains(fields.AsList(s.near(term, "mismatchLabelKeys")), key))
}

func conditionTaint(s fieldContext) certainty {
	key := fields.AsString(fields.AsMap(s.value)["key"])
	return defaultIf(strings.HasPrefix(key, "node.kubernetes.io/") ||
		strings.HasPrefix(key, "node.cloudprovider.kubernetes.io/"))
}
