package repair

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/backoff"
)

const (
	// A field whose repair is undone this many times in a row is fought over.
	fightAfter = 3
	// A repair that holds this long ends the fight.
	fightResetAfter = 10 * time.Minute

	firstFightDelay, longestFightDelay = 5 * time.Second, time.Hour
	firstRetry, longestRetry           = time.Second, 5 * time.Minute
)

// retryState records the attempts to repair the present drift that have not ended it.
type retryState struct {
	// terminal holds the fingerprints of the tasks that it is no use trying again.
	terminal []string
	// suspension says why they are given up: no_effect or refused.
	suspension string

	attempts int
	retryAt  time.Time
	message  string
}

func (r *retryState) isTerminal(j *job) bool {
	return len(r.terminal) > 0 && sets.New(r.terminal...).HasAll(j.fingerprints()...)
}

func (r *retryState) fail(message string, now time.Time) {
	attempts := r.attempts + 1
	delay := backoff.Delay(firstRetry, longestRetry, attempts)
	*r = retryState{attempts: attempts, retryAt: now.Add(delay), message: message}
}

// postpone is for a write that lost a race, or must wait for a watch or a deployer.
// That often passes at once, so its delays begin at a tenth of a failure's.
func (r *retryState) postpone(message string, now time.Time) {
	r.attempts++
	r.retryAt, r.message = now.Add(backoff.Delay(firstRetry/10, longestRetry, r.attempts)), message
}

// fightBackoff counts how often each repair has had to be made again.
type fightBackoff struct {
	rounds     map[string]int
	lastRepair time.Time
}

func (f *fightBackoff) repaired(tasks []string, now time.Time) {
	// A writer that changes a new field each time must not fill the map.
	const maxFields = 256
	before := f.rounds
	if before == nil || len(before) > maxFields {
		f.rounds = map[string]int{}
	}
	for _, task := range tasks {
		f.rounds[task] = before[task] + 1
	}
	f.lastRepair = now
}

// until returns how often these tasks have been undone, and when they may next be done.
func (f *fightBackoff) until(tasks []string) (rounds int, until time.Time) {
	for _, task := range tasks {
		rounds = max(rounds, f.rounds[task])
	}
	if rounds < fightAfter {
		return rounds, time.Time{}
	}
	return rounds, f.lastRepair.Add(backoff.Delay(firstFightDelay, longestFightDelay, rounds-fightAfter+1))
}
