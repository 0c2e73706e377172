package compare

import (
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftd/driftd/internal/knowntools"
)

// The reasons for which an object must not be written.
const (
	encryptedManifest = "its manifest is encrypted with SOPS"
	encryptedName     = "it refers to a Secret whose name has the hash of a file that is encrypted with SOPS"
	sensitiveKey      = "the key of a field that differs is a secret value"
)

func (j *classifier) result(decisions []decision) Result {
	result := Result{Partial: j.isPatch()}
	m := masker{
		secret: isSecret(j.ID), sensitive: j.declared.treeOf(j.Sensitive, j.live),
		declared: j.declared.finder, live: j.liveFinder,
	}
	for i, r := range decisions {
		switch {
		case r.undecided:
			result.Undecided = true
		case !r.isDrift():
			result.Tolerated = append(result.Tolerated, r.tolerated(m))
		case j.Live == nil:
			result.Missing = true
		default:
			if result.Findings == nil {
				result.Findings = make([]Finding, 0, len(decisions)-i)
			}
			result.Findings = append(result.Findings, j.finding(r, m))
			result.Confirmable = result.Confirmable || r.confirmable()
			if _, masked := m.path(r.path); masked {
				result.NoWrite = sensitiveKey
			} else if j.namesEncryptedSecret(r.desired) {
				result.NoWrite = encryptedName
			}
		}
	}
	unknown := j.declared.unknownFields()
	result.Problems = slices.Grow(result.Problems, len(unknown))
	for _, u := range unknown {
		if r := (decision{difference: difference{path: u.path, change: Removed}}); j.ignore(&r) {
			result.Tolerated = append(result.Tolerated, r.tolerated(m))
		} else {
			result.Problems = append(result.Problems, u.problem(m))
		}
	}
	switch {
	case j.declared.encrypted:
		result.NoWrite = encryptedManifest
	case j.createOnly != "":
		result.NoWrite = "it exists, and its manifest is only for creating it: " + j.createOnly
	case j.Live == nil && j.namesEncryptedSecret(j.declared.content):
		result.NoWrite = encryptedName
	}
	return result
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
		if cmp.Or(f.Time.Compare(last.Time), cmp.Compare(f.Manager, last.Manager), slices.Compare(f.Steps, last.Steps)) > 0 {
			*last = f
		}
		last.Change, last.Desired, last.Live, last.DesiredSum, last.LiveSum = Modified, hiddenJSON, hiddenJSON, desiredSum, liveSum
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

var seed = maphash.MakeSeed()

func (j *classifier) finding(r decision, m masker) Finding {
	f := Finding{
		Change: r.change, Manager: r.owner.Name, Class: r.owner.reportedClass(), Time: r.owner.Time(),
		Hint: j.hint(r), Steps: j.declared.stepsTo(r.path),
	}
	f.Path, _ = m.path(r.path)
	if r.change != Added {
		text := encode(dropUnset(r.desired, r.field, false))
		f.Desired, f.DesiredSum = m.value(r.difference, r.desired, text), maphash.Bytes(seed, text)
	}
	if r.change != Removed {
		text := encode(r.live)
		f.Live, f.LiveSum = m.value(r.difference, r.live, text), maphash.Bytes(seed, text)
	}
	return f
}

func (j *classifier) hint(r decision) string {
	byDeployer := r.owner.class == Deployer && r.owner.Name != knowntools.RepairManager
	switch {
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
	case r.owner.class == Unlisted && r.change == Added && j.widensPrivilege(r.difference):
		return "this widens privilege, so it is drift although the manager is unlisted"
	case byDeployer && r.confirmable() && j.DryRun == nil:
		return "an undeployed change or a mutating webhook; --confirm-with-dry-run tells which"
	case byDeployer && r.confirmable():
		return "an undeployed change: a dry run of the manifest gives another value"
	case byDeployer && !isApply(r.owner.Manager) && r.field.staticDefault != nil:
		return "left over from another release, or a default that a mutating webhook changes"
	case byDeployer:
		return "left over from an earlier release, or part of one that these manifests lack"
	}
	return ""
}

// encode writes a decoded value back as JSON, with sorted keys. Such a value cannot fail to encode.
func encode(v any) []byte {
	text, _ := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return text
}
