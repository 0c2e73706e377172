package text

import (
	"fmt"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
)

// answers ends a report with the commands for one of its objects.
func (p *printer) answers() {
	if len(p.Example.Hints) == 0 {
		return
	}
	heading := "To answer " + p.Example.Object.ID().String()
	if p.Example.Of > 1 {
		heading += " (one of " + phrase.Count(p.Example.Of, "object") + "; names may be globs)"
	}
	p.paragraph()
	p.line(0, span{dim, heading + ":"})
	for _, h := range p.Example.Hints {
		p.line(2, span{dim, fmt.Sprintf("%-14s", h.Verb)}, span{plain, h.Command})
	}
}

// listedStale is how many of a baseline's stale entries are named, unless verbose.
const listedStale = 10

func (p *printer) staleEntries(b *report.Baseline) {
	if b == nil || len(b.Stale) == 0 {
		return
	}
	for i, entry := range b.Stale {
		if i == listedStale && !p.Verbose {
			p.line(2, span{dim, fmt.Sprintf("and %d more (--verbose lists all)", len(b.Stale)-i)})
			break
		}
		p.line(0, span{yellow, "stale baseline entry: "}, span{plain, entry})
	}
	if p.Example.DropStale != "" {
		p.line(2, span{dim, "to drop them: " + p.Example.DropStale})
	}
}
