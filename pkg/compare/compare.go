package compare

import (
	"maps"
	"sync"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/object"
)

// Input is all that a verdict depends on. None of it is modified.
type Input struct {
	ID object.ID
	// APIVersion is the declared version, in which Live must have been read.
	APIVersion string
	// Desired is the manifest, as JSON.
	Desired []byte
	// Deployed is set if Desired is what Helm, Flux or Argo CD says it deployed. An apply with kubectl is then by hand.
	Deployed bool
	// Tracking has labels and annotations that the deployer added to Desired. A person's change to one is
	// a difference, and with TrackingIsLost so is its absence.
	Tracking       knowntools.Metadata
	TrackingIsLost bool
	// NoWrite, if set, is the source's reason never to write the object. It becomes Result.NoWrite.
	NoWrite string
	// Live is nil if the object is absent.
	Live   *object.Live
	Schema *Schema
	// ServerMinor is 34 for Kubernetes 1.34, or 0 if it is not known.
	ServerMinor int
	// Autoscalers are those that target this object.
	Autoscalers           []Autoscaler
	AutoscalersUnreadable bool
	// DryRun, if set, is the server's answer to a forced dry-run apply of Desired.
	DryRun *object.Live
	// Rules apply to this object beside those in Options, if they select it.
	Rules []Rule
	// Sensitive leads to the values in Desired that are masked as a Secret's are.
	// Each element is a field's steps, as in Problem; an empty one means the whole object.
	Sensitive [][]string
	// Secrets are the values of Secrets, which are masked wherever they turn up. It may be nil.
	Secrets *secret.Known
	// Opaque leads to the values in Desired that only stand in for the real ones, such as those that
	// Argo CD masks. Such a value is a finding if a person owns it, and is never written.
	Opaque [][]string
	// Handovers are those of other manifests on this object or on its namespace.
	Handovers []Handover
	// EncryptedSecrets names the Secrets that kustomize generates from encrypted
	// files. The hash in such a name is wrong, for it is that of the ciphertext.
	EncryptedSecrets []string
}

// Autoscaler is something that may set an object's replica count.
type Autoscaler struct {
	Kind, Name string
	Min, Max   int64
}

// Error is a Problem that leaves no verdict possible.
type Error struct{ Problem }

func (e *Error) Error() string { return e.Message }

// Compare judges one object. An error, always an *Error, makes the object unknown.
func (c *Comparator) Compare(in Input) (Result, error) {
	declared, err := declare(in)
	if err != nil {
		return Result{}, err
	}
	s := c.current()
	cl := &classifier{Input: in, tools: s.tools, settings: s, metadata: metadataOf(declared.content)}
	cl.expected = sync.OnceValue(cl.expectations)
	if tool, mark := s.tools.Hook(cl.metadata); mark != "" && !in.Deployed { // a hook that stays was deployed
		return uncomparedResult("left to " + tool + " by " + mark), nil
	}
	annotations := maps.Clone(fields.AsMap(fields.Nested(declared.content, "metadata", "annotations")))
	maps.DeleteFunc(annotations, func(_ string, v any) bool { return isStandIn(v) })
	annotated, err := annotatedRules(annotations, in.holdsSecrets())
	if err != nil {
		return Result{}, err
	}

	cl.comparison = &comparison{declared: declared}
	if in.Live != nil {
		if cl.comparison, err = diff(in, declared, s.tools); err != nil {
			return Result{}, err
		}
	}
	for _, rules := range [][]Rule{annotated, s.Rules, in.Rules} {
		cl.bindRules(rules)
	}
	decisions, err := c.decide(s, cl)
	if err != nil {
		return Result{}, err
	}
	result := cl.result(decisions)
	if in.Live != nil && in.Live.Terminating {
		path := fieldpath.MakePathOrDie("metadata", "deletionTimestamp")
		result.Tolerated = append(result.Tolerated, Tolerated{Path: path, Change: Added, Reason: terminating})
	}
	result.sort()
	result.UnusedRules = unusedRules(annotated, result.Tolerated)
	return result, nil
}

// isGone reports whether the object is absent, or only held back by a finalizer. No deletion can be taken back.
func (in Input) isGone() bool { return in.Live == nil || in.Live.Terminating }

func unusedRules(rules []Rule, tolerated []Tolerated) (unused []string) {
	used := map[string]bool{}
	for _, t := range tolerated {
		used[t.Rule] = true
	}
	for _, rule := range rules {
		if !used[rule.Source] {
			unused = append(unused, rule.Source)
		}
	}
	return unused
}

// uncomparedResult is the verdict on a manifest that says nothing of what the cluster should hold.
func uncomparedResult(reason string) Result {
	return Result{NoWrite: reason, Tolerated: []Tolerated{{Change: Modified, Reason: reason}}}
}

func (c *Comparator) decide(s *settings, cl *classifier) ([]decision, error) {
	if cl.isGone() {
		return []decision{cl.decideAbsence()}, nil
	}
	cl.createOnly = s.tools.CreateOnlyMark(cl.metadata)
	cl.patchTool = s.tools.PatchTool(cl.metadata)
	if len(cl.differences) == 0 {
		return nil, nil
	}
	var err error
	if cl.owners, err = c.ownersOf(s, cl.Live); err != nil {
		return nil, &Error{Problem{Reason: reasonUnreadable, Message: err.Error()}}
	}
	if cl.owners.needShares(cl.Deployed) || cl.isPatch() {
		cl.owners.classifyByWork(s.tools, cl.comparison, cl.Deployed)
	}
	decisions := make([]decision, 0, len(cl.differences))
	for _, d := range cl.differences {
		decisions = cl.decide(decisions, d)
	}
	if cl.DryRun == nil {
		return decisions, nil
	}
	content, err := decode(cl.Input, cl.DryRun.Body, "answer to a dry run")
	if err != nil {
		return nil, err
	}
	dryRun := fields.NewFinder(content)
	for i, dec := range decisions {
		// A finding passes if applying the manifest would leave the field as it is.
		if would, _ := dryRun.Lookup(dec.path); dec.isDrift() && dec.confirmable() && identical(dec.live, would) {
			decisions[i].reason = byAdmission
		}
	}
	return decisions, nil
}

// confirmable reports whether a dry run says anything about the difference. It
// keeps whatever the manifest does not mention, so it cannot explain that.
func (d difference) confirmable() bool { return d.change != Added || d.mentioned }
