package text

import (
	"bufio"
	"strings"

	"github.com/driftd/driftd/internal/output/hint"
	"github.com/driftd/driftd/internal/report"
)

// Object returns what Write prints for one object, for another format to quote.
func Object(o *report.Object) string { return capture(func(p *printer) { p.object(o) }) }

// Remarks returns what Write prints between the objects and the errors.
func Remarks(r *report.Report) string { return capture(func(p *printer) { p.remarks(r) }) }

// Errors returns the errors as Write prints them.
func Errors(r *report.Report) string { return capture(func(p *printer) { p.problems(problemsOf(r)) }) }

// Summary returns Write's summary line, and the scan's if there is one.
func Summary(r *report.Report) string {
	return capture(func(p *printer) { p.summary(r, len(problemsOf(r))); p.coverage(r) })
}

// Answers returns the commands with which Write ends.
func Answers(example hint.Example) string {
	return capture(func(p *printer) { p.Example = example; p.answers() })
}

// capture returns what write prints, with no colour and no final newline.
// It gives no ages, which would go stale in a stored file.
func capture(write func(*printer)) string {
	var text strings.Builder
	p := &printer{out: bufio.NewWriter(&text)}
	write(p)
	_ = p.out.Flush() // a strings.Builder cannot fail
	return strings.TrimSuffix(text.String(), "\n")
}
