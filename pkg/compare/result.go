package compare

import (
	"cmp"
	"crypto/subtle"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/secret"
)

// The reasons for which an object must not be written.
const (
	encryptedManifest = "its manifest is encrypted with SOPS"
	maskedManifest    = "its manifest has masks in place of some values"
	encryptedName     = "it refers to a Secret whose name has the hash of a file that is encrypted with SOPS"
	sensitiveKey      = "the key of a field that differs is a secret value"
)

func (cl *classifier) result(decisions []decision) Result {
	result := Result{Partial: cl.isPatch()}
	m := masker{
		id: cl.ID, known: cl.Secrets, sensitive: cl.declared.treeOf(cl.Sensitive, cl.live),
		declared: cl.declared, live: cl.liveFinder,
	}
	for i, r := range decisions {
		switch {
		case r.undecided:
			result.Undecided = true
		case !r.isDrift():
			result.Tolerated = append(result.Tolerated, r.tolerated(m))
		case cl.Live == nil:
			result.Missing = true
		default:
			if result.Findings == nil {
				result.Findings = make([]Finding, 0, len(decisions)-i)
			}
			result.Findings = append(result.Findings, cl.finding(r, m))
			result.Confirmable = result.Confirmable || r.confirmable()
			if _, masked := m.path(r.path); masked {
				result.NoWrite = sensitiveKey
			} else if cl.namesEncryptedSecret(r.desired) {
				result.NoWrite = encryptedName
			}
		}
	}
	unknown := cl.declared.unknownFields()
	result.Problems = slices.Grow(result.Problems, len(unknown))
	for _, u := range unknown {
		if r := (decision{difference: difference{path: u.path, change: Removed}}); cl.ignore(&r) {
			result.Tolerated = append(result.Tolerated, r.tolerated(m))
		} else {
			result.Problems = append(result.Problems, u.problem(m))
		}
	}
	switch {
	case cl.declared.opaque && (len(result.Findings) == 0 || slices.ContainsFunc(result.Findings, isOpaque)):
		result.NoWrite = cl.declared.opaqueReason()
	case cl.createOnly != "":
		result.NoWrite = "it exists, and its manifest is only for creating it: " + cl.createOnly
	case cl.Live == nil && cl.namesEncryptedSecret(cl.declared.content):
		result.NoWrite = encryptedName
	}
	if cl.declared.opaque {
		result.NoApply, result.Confirmable = cl.declared.opaqueReason(), false
	}
	return result
}

func isOpaque(f Finding) bool { return f.Opaque }

func (d *declaration) opaqueReason() string {
	if d.encrypted {
		return encryptedManifest
	}
	return maskedManifest
}

func (result *Result) sort() {
	slices.SortFunc(result.Findings, func(a, b Finding) int { return a.Path.Compare(b.Path) })
	result.Findings = mergeSamePath(result.Findings)
	slices.SortFunc(result.Tolerated, func(a, b Tolerated) int { return a.Path.Compare(b.Path) })
	slices.SortFunc(result.Problems, func(a, b Problem) int { return slices.Compare(a.Steps, b.Steps) })
}

// mergeSamePath makes one of the sorted findings that masking has given one path.
func mergeSamePath(findings []Finding) []Finding {
	merged := findings[:0]
	for _, f := range findings {
		if len(merged) == 0 || !merged[len(merged)-1].Path.Equals(f.Path) {
			merged = append(merged, f)
			continue
		}
		last := &merged[len(merged)-1]
		desiredSum, liveSum := last.DesiredSum+f.DesiredSum, last.LiveSum+f.LiveSum
		var digests [2]secret.Digest
		for _, part := range []Finding{*last, f} {
			desired, live := part.Digests()
			subtle.XORBytes(digests[0][:], digests[0][:], desired[:])
			subtle.XORBytes(digests[1][:], digests[1][:], live[:])
		}
		if cmp.Or(f.Time.Compare(last.Time), cmp.Compare(f.Manager, last.Manager), slices.Compare(f.Steps, last.Steps)) > 0 {
			*last = f
		}
		last.Change, last.Desired, last.Live, last.Masked = Modified, secret.HiddenJSON(), secret.HiddenJSON(), true
		last.DesiredSum, last.LiveSum, last.hidden = desiredSum, liveSum, &digests
	}
	return merged
}

func (r decision) tolerated(m masker) Tolerated {
	path, _ := m.path(r.path)
	return Tolerated{
		Path: path, Change: r.change, Manager: r.owner.Name, Reason: r.reason, Rule: r.rule,
		Unlisted: r.reason == byUnlisted, HandedOver: r.handedOver,
	}
}

func (cl *classifier) finding(r decision, m masker) Finding {
	f := Finding{
		Change: r.change, Manager: r.owner.Name, Class: r.owner.reportedClass(), Time: r.owner.Time(),
		Hint: cl.hint(r), Steps: cl.declared.stepsTo(r.path), Opaque: cl.declared.holdsStandIn(r.desired),
	}
	f.Path, _ = m.path(r.path)
	m.setValues(&f, r.difference)
	return f
}

func (cl *classifier) hint(r decision) string {
	byDeployer := r.owner.class == Deployer && r.owner.Name != knowntools.RepairManager
	switch {
	case r.opaque:
		return "driftd cannot know the declared value, and goes by who owns the live one"
	case r.reordered && r.field.override == envList:
		return "the order differs, and $(NAME) is expanded only from earlier variables"
	case r.reordered:
		return "the order differs, and these run one after another"
	case r.owner.byHand:
		return "applied by hand over an object that another tool deploys"
	case r.owner.class == Controller && isReplicaCount(r.difference, owners{r.owner}):
		return "a controller set this count, but no autoscaler targets the object now"
	case r.owner.class == Controller:
		return "this controller is not known to make such a change: it may have written back an edit or an old release"
	case r.owner.class == Unlisted && r.change == Added && cl.widensPrivilege(r.difference):
		return "this widens privilege, so it is drift although the manager is unlisted"
	case byDeployer && r.confirmable() && cl.DryRun == nil:
		return hintReleaseOrWebhook
	case byDeployer && r.confirmable():
		return "an undeployed change: a dry run of the manifest gives another value"
	case byDeployer && !isApply(r.owner.Manager) && r.field.staticDefault != nil:
		return hintDefaultOrWebhook
	case byDeployer:
		return hintOtherRelease
	}
	return ""
}

// encode writes a decoded value back as JSON, with sorted keys. Such a value cannot fail to encode.
func encode(v any) []byte {
	text, _ := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return text
}
