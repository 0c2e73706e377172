package compare

import (
	"math"
	"slices"
	"strings"
)

// filler tells whether the server put an undeclared value where it is.
type filler func(site) certainty

type certainty uint8

const (
	never certainty = iota
	// possibly is for a value that the server may have chosen, and so may a
	// person. Ownership decides.
	possibly
	surely
)

func surelyIf(condition bool) certainty {
	if condition {
		return surely
	}
	return never
}

// site is an undeclared value in a live object.
type site struct {
	kind string
	// declared is the whole manifest.
	declared map[string]any
	at       trail
	value    any
}

// near returns a field of the live object that lies up levels above the value.
// Level 0 holds the value itself. A list's items have no level 0.
func (s site) near(up int, name string) any {
	if up >= len(s.at) {
		return nil
	}
	return s.at[len(s.at)-1-up].holder[name]
}

func (s site) sibling(name string) any { return s.near(0, name) }

func (s site) key() string { return s.at.name(0) }

func (s site) rootField(names ...string) any { return dig(s.at[0].holder, names...) }

func always(site) certainty { return surely }

func assigned(site) certainty { return possibly }

// only limits a filler to one kind: what admission does to a Pod, it does not do to a template.
func only(kind string, fill filler) filler {
	return func(s site) certainty {
		if s.kind != kind {
			return never
		}
		return fill(s)
	}
}

func copyOf(sibling string) filler {
	return func(s site) certainty { return surelyIf(identical(s.value, s.sibling(sibling))) }
}

// entryOf recognises a map entry that is copied from one of the maps beside its own.
func entryOf(maps ...string) filler {
	return func(s site) certainty {
		for _, name := range maps {
			if source, ok := asMap(s.near(1, name))[s.key()]; ok {
				return surelyIf(source == s.value)
			}
		}
		return never
	}
}

// A pull policy is chosen once, from the tag, and outlives that tag.
func pullPolicyFor(imageField string) filler {
	return func(s site) certainty {
		image, _, pinned := strings.Cut(asString(s.sibling(imageField)), "@")
		_, tag, tagged := strings.Cut(image[strings.LastIndexByte(image, '/')+1:], ":")
		policy := "IfNotPresent"
		if tag == "latest" || !tagged && !pinned && image != "" {
			policy = "Always"
		}
		switch s.value {
		case policy:
			return surely
		case "Always", "IfNotPresent":
			return possibly
		}
		return never
	}
}

// Before 1.28 templates got this default too, and they keep it.
func hostNetworkPort(s site) certainty {
	const podSpec = 4 // containers[i].ports[j].hostPort
	return surelyIf(s.near(podSpec, "hostNetwork") == true && s.value == s.sibling("containerPort"))
}

func sourcelessVolume(s site) certainty {
	declared := s.at[len(s.at)-2].item
	return surelyIf(len(asMap(s.value)) == 0 && len(withoutNulls(asMap(declared))) == 1)
}

func listKind(s site) certainty { return surelyIf(s.value == asString(s.sibling("kind"))+"List") }

func singular(s site) certainty {
	return surelyIf(s.value == strings.ToLower(asString(s.sibling("kind"))))
}

func scalingPolicies(s site) certainty {
	policies := []any{fields{"type": "Percent", "value": 100, "periodSeconds": 15}}
	if s.at.name(1) == "scaleUp" {
		policies = []any{fields{"type": "Pods", "value": 4, "periodSeconds": 15}, policies[0]}
	}
	return surelyIf(identical(s.value, policies))
}

func scaleUpWindow(s site) certainty { return surelyIf(s.at.name(1) == "scaleUp" && isZero(s.value)) }

func backoffLimit(s site) certainty {
	if s.sibling("backoffLimitPerIndex") != nil {
		return surelyIf(s.value == int64(math.MaxInt32))
	}
	return surelyIf(s.value == int64(6))
}

func podReplacementPolicy(s site) certainty {
	if s.sibling("podFailurePolicy") != nil {
		return surelyIf(s.value == "Failed")
	}
	return surelyIf(s.value == "TerminatingOrFailed")
}

// Policy types that outlive the rules they came from deny all egress, or enforce
// none, so they are held to what the manifest implies today.
func policyTypes(s site) certainty {
	if dig(s.declared, "spec", "egress") != nil {
		return surelyIf(identical(s.value, []any{"Ingress", "Egress"}))
	}
	return surelyIf(identical(s.value, []any{"Ingress"}))
}

func templateLabels(s site) certainty {
	return surelyIf(identical(s.value, s.rootField("spec", "template", "metadata", "labels")))
}

func aggregatedRules(s site) certainty { return surelyIf(s.sibling("aggregationRule") != nil) }

func subjectGroup(s site) certainty { return surelyIf(s.value == rbacGroup) }

// A cluster IP cannot be changed, so whoever owns one only copied it. A headless Service is a choice.
func clusterIP(s site) certainty { return surelyIf(s.value != "None") }

func ipFamilies(s site) certainty { return max(surelyIf(len(asList(s.value)) == 1), possibly) }

func secondFamily(s site) certainty {
	policy := s.near(1, "ipFamilyPolicy")
	return surelyIf(s.at[len(s.at)-1].index == 1 && (policy == "PreferDualStack" || policy == "RequireDualStack"))
}

func generatedLabel(s site) certainty {
	switch s.kind {
	case "Namespace":
		return surelyIf(s.key() == namespaceLabel)
	case "Job":
		if name := strings.TrimPrefix(s.key(), "batch.kubernetes.io/"); name == "controller-uid" || name == "job-name" {
			return surely
		}
		fallthrough
	case "ReplicationController":
		// One that has no labels takes its template's.
		return surelyIf(len(s.at) == 3 && s.value == s.rootField("spec", "template", "metadata", "labels", s.key()))
	}
	return never
}

func tokenVolume(s site) certainty {
	return surelyIf(strings.HasPrefix(asString(asMap(s.value)["name"]), "kube-api-access-"))
}

func tokenData(s site) certainty {
	return surelyIf(s.near(1, "type") == "kubernetes.io/service-account-token" &&
		slices.Contains([]string{"token", "ca.crt", "namespace", "service-ca.crt"}, s.key()))
}

// A Pod's request defaults to its limit, or else comes from a LimitRange.
func podRequest(s site) certainty { return max(entryOf("limits")(s), possibly) }

func runtimeClassLabel(s site) certainty { return surelyIf(s.near(1, "runtimeClassName") != nil) }

// admittedToleration knows the tolerations of DefaultTolerationSeconds,
// PodTolerationRestriction, ExtendedResourceToleration and RuntimeClass.
func admittedToleration(s site) certainty {
	toleration := asMap(s.value)
	switch key := asString(toleration["key"]); key {
	case "node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable":
		return surelyIf(toleration["effect"] == "NoExecute" && toleration["tolerationSeconds"] != nil)
	case "node.kubernetes.io/memory-pressure":
		return surely
	default:
		requests := func(container any) bool { return dig(container, "resources", "limits", key) != nil }
		return surelyIf(s.near(1, "runtimeClassName") != nil || slices.ContainsFunc(asList(s.near(1, "containers")), requests))
	}
}

// A Pod's matchLabelKeys are merged into the selector beside them.
func mergedLabelKey(s site) certainty {
	const term = 2 // labelSelector.matchExpressions[i]
	key := any(asString(asMap(s.value)["key"]))
	return surelyIf(slices.Contains(asList(s.near(term, "matchLabelKeys")), key) ||
		slices.Contains(asList(s.near(term, "mismatchLabelKeys")), key))
}

func conditionTaint(s site) certainty {
	key := asString(asMap(s.value)["key"])
	return surelyIf(strings.HasPrefix(key, "node.kubernetes.io/") || strings.HasPrefix(key, "node.cloudprovider.kubernetes.io/"))
}
