package format

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/report"
)

// The limits, in bytes. GitHub's comments hold 65,536 characters, the least of the places that this is for.
const (
	markdownLimit = 60_000
	tableLimit    = 20_000
	blockLimit    = 8_000
	cellLimit     = 300
)

// Markdown writes a summary, a table of the objects with findings, and their details as far as they fit.
// All text from a cluster or a file stands in code spans or code blocks, where it cannot be markup or a mention.
func Markdown(w io.Writer, r *report.Report, options Options) error {
	r = options.relocated(r)
	// What fails the pipeline comes first, so that it is the last to be left out.
	var objects, others []*report.Object
	for _, o := range r.Objects {
		if options.FailOn.object(o) {
			objects = append(objects, o)
		} else if hasFindings(o) {
			others = append(others, o)
		}
	}
	objects = append(objects, others...)

	var page strings.Builder
	title := "no drift"
	if r.Incomplete() {
		title = "the check is incomplete"
	} else if len(objects) > 0 {
		title = "the cluster has drifted"
	} else if options.FailOn.Report(r) {
		title = "an application is not compared"
	}
	fmt.Fprintf(&page, "### driftd: %s\n\n%s", title, codeBlock(text.Summary(r)))
	if problems := text.Errors(r); problems != "" {
		page.WriteString("\n" + codeBlock(problems))
	}
	writeTable(&page, objects)
	if remarks := text.Remarks(r); remarks != "" {
		page.WriteString(details("Remarks", remarks))
	}
	for i, o := range objects {
		block := "\n" + codeBlock(text.Object(o))
		if page.Len()+len(block) > markdownLimit {
			fmt.Fprintf(&page, "\nThe details of %d more objects do not fit here. `driftd check` prints them all.\n", len(objects)-i)
			break
		}
		page.WriteString(block)
	}
	_, err := io.WriteString(w, page.String())
	return err
}

func writeTable(page *strings.Builder, objects []*report.Object) {
	if len(objects) == 0 {
		return
	}
	page.WriteString("\n| Object | State | Changed by | Source |\n|---|---|---|---|\n")
	start := page.Len()
	for i, o := range objects {
		if page.Len()-start > tableLimit {
			fmt.Fprintf(page, "| and %d more objects | | | |\n", len(objects)-i)
			return
		}
		authors := []string{cmp.Or(o.User, o.Manager)}
		for _, f := range o.Fields {
			authors = append(authors, cmp.Or(f.User, f.Manager))
		}
		slices.Sort(authors)
		authors = slices.DeleteFunc(slices.Compact(authors), func(name string) bool { return name == "" })
		fmt.Fprintf(page, "| %s | %s | %s | %s |\n",
			cell(o.ID().String()), verdict(o), cell(strings.Join(authors, ", ")), cell(cmp.Or(o.Source, o.Application)))
	}
}

func details(summary, content string) string {
	return "\n<details><summary>" + summary + "</summary>\n\n" + codeBlock(content) + "\n</details>\n"
}

// cell spells text as a code span in a table. A bar would end the cell, and renderers
// disagree on how to escape one after a backslash, so it is spelled as its code.
func cell(s string) string {
	if s == "" {
		return ""
	}
	s = shortened(strings.ReplaceAll(text.Safe(s), "|", `\x7c`), cellLimit)
	ticks := fence(s, 1)
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

func codeBlock(s string) string {
	s = shortened(s, blockLimit)
	ticks := fence(s, 3)
	return ticks + "text\n" + s + "\n" + ticks + "\n"
}

// fence returns a run of backticks that is longer than any in s.
func fence(s string, least int) string {
	run := 0
	for _, c := range []byte(s) {
		if run++; c != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// shortened also cuts long runs of backticks, which the fences around them would triple.
func shortened(s string, limit int) string {
	const longestRun = 16
	for run := strings.Repeat("`", longestRun); strings.Contains(s, run+"`"); {
		s = strings.ReplaceAll(s, run+"`", run+`\x60`)
	}
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "..."
}
