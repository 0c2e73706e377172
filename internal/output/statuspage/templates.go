package statuspage

import (
	"html/template"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
)

func parseTemplates() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"text":        readable,
		"iso":         func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"steps":       func(path string) []string { return pathStep.FindAllString(readable(path), -1) },
		"span":        duration.HumanDuration,
		"number":      number,
		"plural":      phrase.Noun,
		"authors":     authors,
		"editWords":   editWords,
		"segments":    segments,
		"phrases":     phrases,
		"kindName":    kindName,
		"ref":         ref,
		"isAbsent":    isAbsent,
		"hasAccepted": hasAccepted,
		"suspension":  suspension,
		"ignoreRule":  ignoreRule,
		"remarks":     list[string],
		"left":        list[report.Left],
	}).ParseFS(files, "templates/*.html"))
}

// pathStep splits a field's path where a line may break.
var pathStep = regexp.MustCompile(`.[^.\[]*`)

// joiners are invisible, but belong to the spelling of Persian, of Indic scripts and of emoji.
const joiners = "\u200c\u200d"

// readable spells out the invisible and right-to-left controls, which HTML escaping leaves
// as they are. It spares what ordinary text holds: tabs, and joiners outside ASCII words.
func readable(s string) string {
	var out strings.Builder
	for {
		i := strings.IndexAny(s, "\t"+joiners)
		if i < 0 {
			return out.String() + text.Safe(s)
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if r == '\t' || i > 0 && s[i-1] >= utf8.RuneSelf {
			out.WriteString(text.Safe(s[:i]) + string(r))
		} else {
			out.WriteString(text.Safe(s[:i+size]))
		}
		s = s[i+size:]
	}
}

// number reads "12,345".
func number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// authors names the first few who wrote an object or its fields: "alice (kubectl-edit), k9s".
func authors(o *report.Object) string {
	e := history.Event{Author: o.Author()}
	for _, f := range o.Fields {
		e.Fields = append(e.Fields, history.Field{Author: f.Author()})
	}
	return e.AuthorNames()
}
