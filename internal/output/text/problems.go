package text

import (
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
)

// listedUnknown is how many of the objects behind one error are named, unless verbose.
const listedUnknown = 5

// problem is one error, with the objects that it leaves unknown.
type problem struct {
	report.Error
	unknown []*report.Object
}

// problemsOf returns each distinct error once. An unknown object joins the error
// that explains it, or else brings its own, so that no cause goes unsaid.
func problemsOf(r *report.Report) []*problem {
	type key struct{ reason, detail string }
	problems := make([]*problem, 0, len(r.Errors))
	seen := make(map[report.Error]bool, len(r.Errors))
	byObject, byMessage := map[key]*problem{}, make(map[key]*problem, len(r.Errors))
	for _, e := range r.Errors {
		if seen[e] {
			continue
		}
		seen[e] = true
		p := &problem{Error: e}
		problems = append(problems, p)
		byObject[key{e.Reason, e.Object}], byMessage[key{e.Reason, e.Message}] = p, p
	}
	for _, o := range r.Objects {
		if o.State != report.Unknown {
			continue
		}
		p := byObject[key{o.Reason, o.ID().String()}]
		if p == nil {
			p = byMessage[key{o.Reason, o.Message}]
		}
		if p == nil {
			own := report.Error{Reason: o.Reason, Message: o.Message, Source: o.Source, Object: o.ID().String()}
			p = &problem{Error: own}
			problems = append(problems, p)
		}
		if len(p.unknown) == 0 {
			byMessage[key{o.Reason, o.Message}] = p
		}
		p.unknown = append(p.unknown, o)
	}
	return problems
}

// cause is equal for the errors of applications that fail in the same way, and is unique for any other.
func (p *problem) cause() report.Error {
	if p.Application == "" || len(p.unknown) > 0 {
		return p.Error
	}
	return report.Error{Reason: p.Reason, Message: p.Message, Object: p.Object}
}

func (p *printer) problems(problems []*problem) {
	p.paragraph()
	alike := map[report.Error][]string{}
	for _, e := range problems {
		if cause := e.cause(); !slices.Contains(alike[cause], e.Application) {
			alike[cause] = append(alike[cause], e.Application)
		}
	}
	for _, e := range problems {
		applications := alike[e.cause()]
		folded := !p.Verbose && e.Application != "" && len(e.unknown) == 0 && len(applications) >= foldedFrom
		if folded && e.Application != applications[0] {
			continue
		}
		// With several objects behind it, the error is about none of them in particular.
		listed := len(e.unknown) > 1 || len(e.unknown) == 1 && e.unknown[0].ID().String() != e.Object
		place := suffix(e.Source, ": ") + suffix(e.Object, ": ")
		if listed && e.Object != "" {
			place = ""
		}
		if !strings.HasPrefix(place, e.Application+":") { // a Helm release is its own source
			place = suffix(e.Application, ": ") + place
		}
		message := strings.Split(strings.TrimSpace(e.Message), "\n")
		p.line(0, span{red, "error: "}, span{plain, place + message[0]}, span{dim, prefix(" [", suffix(e.Reason, "]"))})
		for _, line := range message[1:] {
			// The bar keeps any text in a message from passing for a line of ours.
			p.line(5, span{dim, "| "}, span{plain, line})
		}
		switch {
		case folded:
			others := applications[1:]
			count := phrase.Count(len(others), "more application")
			p.line(2, span{dim, "the same for " + count + ": " + p.names(others)})
		case listed:
			p.unknown(e.unknown)
		case e.Affected > 1:
			p.line(2, span{dim, "and " + phrase.Count(e.Affected-1, "more object")})
		}
	}
}

func (p *printer) unknown(objects []*report.Object) {
	for i, o := range objects {
		if i == listedUnknown && !p.Verbose {
			p.line(2, span{dim, "and " + phrase.Count(len(objects)-i, "more object") + " (--verbose lists all)"})
			return
		}
		p.line(2, span{plain, o.ID().String() + "  "}, span{yellow, "unknown"}, span{plain, "  "}, span{dim, o.Source})
	}
}
