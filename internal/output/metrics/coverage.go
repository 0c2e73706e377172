package metrics

import "github.com/driftd/driftd/internal/report"

// collectApplications counts all applications, and names those in trouble first.
func (s *scrape) collectApplications() {
	all := s.report.Applications
	if len(all) == 0 {
		return
	}
	byState := map[report.ApplicationState][]report.Application{}
	for _, a := range all {
		byState[a.State] = append(byState[a.State], a)
	}
	var ordered []report.Application
	for _, state := range []report.ApplicationState{report.Failed, report.Uncovered, report.Covered} {
		s.send(applications, float64(len(byState[state])), string(state))
		ordered = append(ordered, byState[state]...)
	}
	shown := ordered[:min(len(ordered), s.options.Limits.Objects)]
	for _, a := range shown {
		s.send(applicationInfo, 1, a.Name, string(a.State))
	}
	s.send(seriesCut, float64(len(all)-len(shown)), applicationInfo.name)
}

// collectBehind names the applications whose deployer has not deployed their newest revision.
func (s *scrape) collectBehind() {
	room := s.options.Limits.Objects
	for _, a := range s.report.Applications {
		if a.Behind != "" && room > 0 {
			s.send(applicationBehind, 1, a.Name)
			room--
		}
	}
}

func (s *scrape) collectCovered() {
	byFields, byOwnership := len(s.report.Objects), 0
	if c := s.report.Coverage; c != nil {
		byFields, byOwnership = c.Declared, c.Objects()-c.Declared
	}
	s.send(covered, float64(byFields), "fields")
	s.send(covered, float64(byOwnership), "ownership")
}

// collectTolerated counts the differences that are let pass and that a team may want to review.
func (s *scrape) collectTolerated() {
	managers, counts := newValueCap(s.options.Limits.Managers), map[string]int{}
	for _, o := range s.report.Objects {
		for i := range o.Tolerated {
			if t := &o.Tolerated[i]; t.Unlisted {
				counts[managers.admit(t.Manager)]++
			}
		}
	}
	for manager, n := range counts {
		s.send(unlistedAdditions, float64(n), manager)
	}
	if b := s.report.Baseline; b != nil {
		s.send(baselineAccepted, float64(b.Accepted))
		s.send(baselineStale, float64(len(b.Stale)))
	}
}

func (s *scrape) collectScan() {
	c := s.report.Coverage
	if c == nil {
		return
	}
	s.send(scanObjects, float64(c.Declared), "declared")
	s.send(scanObjects, float64(c.Deployed), "deployed")
	s.send(scanObjects, float64(c.ByHand), "by_hand")
	s.send(scanObjects, float64(c.Other), "other")
	s.send(scanUnlisted, float64(len(c.Unlisted)))
}
