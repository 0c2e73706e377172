package format

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
)

// The limits, in bytes. GitHub's comments hold 65,536 characters, the least of the places that this is for.
const (
	markdownLimit = 60_000
	tableLimit    = 20_000
	blockLimit    = 8_000
	cellLimit     = 300
)

// writeMarkdown writes a heading, a row for each of several clusters, and the reports as far as they fit.
// All text from a cluster or a file stands in code spans or code blocks, where it cannot be markup or a mention.
func writeMarkdown(w io.Writer, results []Result, options Options) error {
	var page strings.Builder
	fmt.Fprintf(&page, "### driftd: %s\n\n", options.FailOn.heading(Reports(results)...))
	if options.Several {
		writeClusters(&page, results, options)
	} else {
		writeReport(&page, results[0], options, markdownLimit)
	}
	_, err := io.WriteString(w, page.String())
	return err
}

// writeClusters puts the worst first, so that they are the last to be left out.
func writeClusters(page *strings.Builder, results []Result, options Options) {
	results = slices.SortedStableFunc(slices.Values(results), func(a, b Result) int {
		return cmp.Compare(options.FailOn.Status(b.Report), options.FailOn.Status(a.Report))
	})
	page.WriteString("| Cluster | Status | Summary |\n|---|---|---|\n")
	for i, result := range results {
		if page.Len() > tableLimit {
			fmt.Fprintf(page, "| and %d more clusters | | |\n", len(results)-i)
			break
		}
		r := result.Report
		fmt.Fprintf(page, "| %s | %s | %s |\n", cell(r.Cluster), options.FailOn.heading(r), cell(text.Row(r)))
	}
	results = slices.DeleteFunc(results, func(result Result) bool { return text.FitsRow(result.Report) })
	for i, result := range results {
		var section strings.Builder
		fmt.Fprintf(&section, "\n#### %s\n\n", cell(result.Report.Cluster))
		writeReport(&section, result, options, (markdownLimit-page.Len())/(len(results)-i))
		if page.Len()+section.Len() > markdownLimit {
			page.WriteString("\n" + leftOut(len(results)-i, "clusters' details") + "\n")
			return
		}
		page.WriteString(section.String())
	}
}

// writeReport writes a summary, a table of the objects with findings, and their details as far as they fit.
func writeReport(page *strings.Builder, result Result, options Options, limit int) {
	r := options.relocated(result.Report)
	// What fails the pipeline comes first, so that it is the last to be left out.
	var objects, others []*report.Object
	for _, o := range r.Objects {
		if options.FailOn.object(o) {
			objects = append(objects, o)
		} else if o.HasFindings() {
			others = append(others, o)
		}
	}
	objects = append(objects, others...)

	page.WriteString(codeBlock(text.Summary(r)))
	if problems := text.Errors(r); problems != "" {
		page.WriteString("\n" + codeBlock(problems))
	}
	writeTable(page, objects, limit/3)
	// A command that is cut short would not work.
	if answers := text.Answers(result.Example); answers != "" && len(answers) <= blockLimit {
		page.WriteString("\n" + codeBlock(answers))
	}
	if remarks := text.Remarks(r); remarks != "" {
		page.WriteString("\n<details><summary>Remarks</summary>\n\n" + codeBlock(remarks) + "\n</details>\n")
	}
	for i, o := range objects {
		block := "\n" + codeBlock(text.Object(o))
		if page.Len()+len(block) > limit {
			fmt.Fprintf(page, "\nThe details of %d more objects do not fit here. The text output has them all.\n",
				len(objects)-i)
			break
		}
		page.WriteString(block)
	}
}

func writeTable(page *strings.Builder, objects []*report.Object, limit int) {
	if len(objects) == 0 {
		return
	}
	page.WriteString("\n| Object | State | Changed by | Source |\n|---|---|---|---|\n")
	start := page.Len()
	for i, o := range objects {
		if page.Len()-start > limit {
			fmt.Fprintf(page, "| and %d more objects | | | |\n", len(objects)-i)
			return
		}
		authors := []string{cmp.Or(o.User, o.Manager)}
		for _, f := range o.Fields {
			authors = append(authors, cmp.Or(f.User, f.Manager))
		}
		slices.Sort(authors)
		authors = slices.DeleteFunc(slices.Compact(authors), func(name string) bool { return name == "" })
		changedBy, source := strings.Join(authors, ", "), cmp.Or(o.Source, o.Application)
		fmt.Fprintf(page, "| %s | %s | %s | %s |\n", cell(o.ID().String()), o.Verdict(), cell(changedBy), cell(source))
	}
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
		run++
		if c != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// shortened cuts a text to limit bytes. It breaks up long runs of backticks, which would need fences as long.
func shortened(s string, limit int) string {
	const longestRun = 16
	for run := strings.Repeat("`", longestRun); strings.Contains(s, run+"`"); {
		s = strings.ReplaceAll(s, run+"`", run+`\x60`)
	}
	return phrase.Cut(s, limit)
}
