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
		id: cl.ID, known: cl.Secrets, sensitive: cl.declared.pathsOf(cl.Sensitive, cl.live),
		declared: cl.declared, live: cl.liveFinder,
	}
	for i, dec := range decisions {
		switch {
		case dec.undecided:
			result.Undecided = true
		case !dec.isDrift():
			result.Tolerated = append(result.Tolerated, dec.tolerated(m))
		case cl.isGone():
			result.Missing = true
		default:
			if result.Findings == nil {
				result.Findings = make([]Finding, 0, len(decisions)-i)
			}
			result.Findings = append(result.Findings, cl.finding(dec, m))
			result.Confirmable = result.Confirmable || dec.confirmable()
			if _, masked := m.path(dec.path); masked {
				result.NoWrite = sensitiveKey
			} else if cl.namesEncryptedSecret(dec.desired) {
				result.NoWrite = encryptedName
			}
		}
	}
	unknown := cl.declared.unknownFields()
	result.Problems = slices.Grow(result.Problems, len(unknown))
	for _, u := range unknown {
		if dec := (decision{difference: difference{path: u.path, change: Removed}}); cl.ignore(&dec) {
			result.Tolerated = append(result.Tolerated, dec.tolerated(m))
		} else if cl.Deployed { // the deployer let the server drop it, as Helm 3 does
			dec.path, dec.reason = u.path[:len(u.path)-1], "the API server dropped an "+u.problem(m).Message
			result.Tolerated = append(result.Tolerated, dec.tolerated(m))
		} else {
			result.Problems = append(result.Problems, u.problem(m))
		}
	}
	switch {
	case cl.NoWrite != "":
		result.NoWrite = cl.NoWrite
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

func (r *Result) sort() {
	slices.SortFunc(r.Findings, func(a, b Finding) int { return a.Path.Compare(b.Path) })
	r.Findings = mergeSamePath(r.Findings)
	slices.SortFunc(r.Tolerated, func(a, b Tolerated) int { return a.Path.Compare(b.Path) })
	slices.SortFunc(r.Problems, func(a, b Problem) int { return slices.Compare(a.Steps, b.Steps) })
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
		byWrite := cmp.Or(f.Time.Compare(last.Time), cmp.Compare(f.Manager, last.Manager))
		if cmp.Or(byWrite, slices.Compare(f.Steps, last.Steps)) > 0 {
			*last = f
		}
		last.Change, last.Desired, last.Live, last.Masked = Modified, secret.HiddenJSON(), secret.HiddenJSON(), true
		last.DesiredSum, last.LiveSum, last.hidden = desiredSum, liveSum, &digests
	}
	return merged
}

func (dec decision) tolerated(m masker) Tolerated {
	path, _ := m.path(dec.path)
	return Tolerated{
		Path: path, Change: dec.change, Manager: dec.owner.Name, Reason: dec.reason, Rule: dec.rule,
		Unlisted: dec.reason == byUnlisted, HandedOver: dec.handedOver,
	}
}

func (cl *classifier) finding(dec decision, m masker) Finding {
	f := Finding{
		Change: dec.change, Manager: dec.owner.Name, Class: dec.owner.reportedClass(), Time: dec.owner.Time(),
		Hint: cl.hint(dec), Steps: cl.declared.stepsTo(dec.path), Opaque: cl.declared.holdsStandIn(dec.desired),
		Reordered: dec.reordered, Tracking: cl.declared.isTracking(dec.path),
	}
	f.Path, _ = m.path(dec.path)
	m.setValues(&f, dec.difference)
	return f
}

func (cl *classifier) hint(dec decision) string {
	const orderHasNoOwner = "; the server records who wrote the items, but not who moved them"
	byDeployer := dec.owner.class == Deployer && dec.owner.Name != knowntools.RepairManager
	switch {
	case dec.opaque:
		return "driftd cannot know the declared value, and goes by who owns the live one"
	case dec.reordered && dec.field.override == envList:
		return "the order differs, and $(NAME) is expanded only from earlier variables" + orderHasNoOwner
	case dec.reordered:
		return "the order differs, and these run one after another" + orderHasNoOwner
	case cl.declared.isTracking(dec.path):
		return "the deployer tracks its objects by this, and may leave one without it behind when it should delete it"
	case dec.owner.byHand:
		return "applied by hand over an object that another tool deploys"
	case dec.owner.class == Controller && isReplicaCount(dec.difference, owners{dec.owner}):
		return "a controller set this count, but no autoscaler targets the object now"
	case dec.owner.class == Controller:
		return "this controller is not known to make such a change: it may have written back an edit or an old release"
	case dec.owner.class == Unlisted && dec.change == Added && cl.widensPrivilege(dec.difference):
		return "this widens privilege, so it is drift although the manager is unlisted"
	case dec.owner.class == Unlisted && dec.change == Added && isScriptedCode(dec):
		return "a script changed what a container runs, so it is drift although the manager is unlisted"
	case byDeployer && cl.NoWrite != "":
		return cl.NoWrite
	case byDeployer && dec.confirmable() && cl.DryRun == nil:
		return hintReleaseOrWebhook
	case byDeployer && dec.confirmable():
		return "an undeployed change: a dry run of the manifest gives another value"
	case byDeployer && !dec.owner.IsApply() && dec.field.staticDefault != nil:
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
