package text

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/report"
)

// Commands holds the command lines that answer findings, with the present sources
// and without --only. One that cannot work with those sources is nil.
type Commands struct {
	Apply, Adopt, Accept []string
	// Piped is set if they read manifests from standard input, where a pasted one would wait for ever.
	Piped bool
}

// Answer is one thing that can be done about a finding.
type Answer struct {
	// Verb is "undo it", "keep it" or "live with it".
	Verb string
	// Command is quoted for a POSIX shell.
	Command string
}

// Answers returns the commands that can answer an object's findings.
func (c Commands) Answers(o *report.Object) []Answer { return c.answers(o, o.Kind) }

// selectorKind returns the kind with its group if another group has a namesake, as a Knative Service has in its Service.
func selectorKind(r *report.Report, o *report.Object) string {
	if slices.ContainsFunc(r.Objects, func(other *report.Object) bool {
		return other.Kind == o.Kind && other.Name == o.Name && other.ID().Group != o.ID().Group
	}) {
		return o.Kind + "." + o.ID().Group
	}
	return o.Kind
}

func (c Commands) answers(o *report.Object, kind string) []Answer {
	if o.State == report.InSync || o.State == report.Unknown {
		return nil
	}
	only := globEscaper.Replace(strings.TrimPrefix(o.Namespace+"/"+kind+"/"+o.Name, "/"))
	var answers []Answer
	add := func(verb string, command []string, more ...string) {
		if command != nil {
			answers = append(answers, Answer{verb, shellLine(slices.Concat(command, more, []string{"--only", only}))})
		}
	}
	switch {
	case o.Application != "": // its own deployer undoes it, and apply refuses to
	case o.ReadOnly:
	case o.State == report.Drifted, o.State == report.Missing:
		add("undo it", c.Apply)
	case o.State == report.Orphaned:
		add("undo it", c.Apply, "--prune")
	}
	isSecret := o.Kind == "Secret" && o.ID().Group == ""
	if (o.State == report.Drifted || o.State == report.Undeclared) && !isSecret && !strings.HasPrefix(o.Application, "helm:") {
		add("keep it", c.Adopt)
	}
	add("live with it", c.Accept)
	return answers
}

// answers ends a report with the commands for one of its objects: the first of those with the most answers.
func (p *printer) answers(r *report.Report) {
	var example *report.Object
	count, most := 0, 0
	for _, o := range r.Objects {
		answers := p.Commands.Answers(o)
		if len(answers) > 0 {
			count++
		}
		if len(answers) > most {
			example, most = o, len(answers)
		}
	}
	if count == 0 {
		return
	}
	heading := "To answer " + example.ID().String()
	if count > 1 {
		heading += " (one of " + plural(count, "object") + "; --only takes globs)"
	}
	if p.Commands.Piped {
		heading += ", pipe the same manifests into"
	}
	p.paragraph()
	p.line(0, span{dim, heading + ":"})
	for _, a := range p.Commands.answers(example, selectorKind(r, example)) {
		p.line(2, span{dim, a.Verb + strings.Repeat(" ", len("live with it  ")-len(a.Verb))}, span{plain, a.Command})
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
	if p.Commands.Accept != nil {
		p.line(2, span{dim, "to drop them: " + shellLine(p.Commands.Accept) + " --drop-stale"})
	}
}

var (
	globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	shellWord   = regexp.MustCompile(`^[\w@%+=:,./-]+$`)
)

func shellLine(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !shellWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
