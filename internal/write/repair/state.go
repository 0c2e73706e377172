package repair

import (
	"bytes"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// objectState is what is kept of every object.
// For an idle one, it points to the informer's copy, which costs no memory.
type objectState struct {
	edits  *rules.Edits
	latest *object.Live
	// lastInSync is the last version that was in sync and wholly its deployer's.
	lastInSync *object.Live
	// lastScaled is the last version whose replica count had not drifted.
	lastScaled *object.Live
	// driftedFromStart is set while the object has had findings ever since its first comparison.
	driftedFromStart bool
	// scales is the target of a declared autoscaler.
	scales *object.ID

	// assessment is nil if there is nothing to write or to say.
	assessment *assessment
	// repair is nil unless the object needs attention, or lately did.
	repair *repairState
	// protection is nil unless one waits to be stored.
	protection *protectionState
}

// repairState is how the repairs of an object have gone. A restart loses it, which costs a few attempts.
type repairState struct {
	// note is what the report says. It is replaced, never modified.
	note *report.Remediation
	// noticed has when each task was first seen to need doing.
	noticed map[string]time.Time
	// paused is set while a pause holds the object back.
	paused bool
	// writing is set until a write's result is recorded. The watch may show the object in sync before then.
	writing bool
	// desired is the manifest that the attempts were for.
	desired []byte
	// lastWrittenFromRV is the version that the last write started from. The engine may not have seen the next yet.
	lastWrittenFromRV string
	// announced is the dry run that was last logged.
	announced string
	// refusals has the server's words for each finding that it will not have undone, by fingerprint.
	refusals map[string]string

	retry retryState
	fight fightBackoff
}

func (o *objectState) repairState() *repairState {
	if o.repair == nil {
		o.repair = &repairState{}
	}
	return o.repair
}

// refresh starts afresh after a new manifest or a pause, and forgets the refusals
// once one of their findings has changed. It reports whether any of that happened.
func (r *repairState) refresh(desired []byte, findings []compare.Finding, paused bool) (changed bool) {
	changed = !bytes.Equal(desired, r.desired) || r.paused && !paused
	if changed {
		r.desired, r.retry, r.fight, r.refusals = desired, retryState{}, fightBackoff{}, nil
	}
	if len(r.refusals) > 0 && !sets.New(fingerprints(findings)...).IsSuperset(sets.KeySet(r.refusals)) {
		r.refusals, changed = nil, true
	}
	changed, r.paused = changed || r.paused != paused, paused
	return changed
}

// notice returns when the youngest of these tasks was first seen, and forgets all others.
func (r *repairState) notice(tasks []string, now time.Time) (youngest time.Time) {
	noticed := map[string]time.Time{}
	for _, task := range tasks {
		noticed[task] = r.noticed[task]
		if noticed[task].IsZero() {
			noticed[task] = now
		}
		if noticed[task].After(youngest) {
			youngest = noticed[task]
		}
	}
	r.noticed = noticed
	if youngest.Sub(r.fight.lastRepair) >= fightResetAfter {
		r.fight = fightBackoff{}
	}
	return youngest
}

// withoutRefused takes the findings that the server has refused to undo out of a selection.
func (r *repairState) withoutRefused(s rules.Selection) rules.Selection {
	if r == nil || len(r.refusals) == 0 {
		return s
	}
	return s.Leave(func(f compare.Finding) string {
		if message, ok := r.refusals[fingerprint(f)]; ok {
			return "the server refused: " + message
		}
		return ""
	})
}

// refusal returns the words for the first of these findings that the server has refused, or "".
func (r *repairState) refusal(findings []compare.Finding) string {
	for i := 0; i < len(findings) && len(r.refusals) > 0; i++ {
		if message, ok := r.refusals[fingerprint(findings[i])]; ok {
			return message
		}
	}
	return ""
}
