package format

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/report"
)

// junitLimit bounds the bytes of all cases, before indenting. GitLab refuses a file of 30 MB.
const junitLimit = 20_000_000

type junitSuites struct {
	XMLName  xml.Name     `xml:"testsuites"`
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Errors   int          `xml:"errors,attr"`
	Suites   []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out"`

	names map[[2]string]int
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Skipped *junitOutcome `xml:"skipped"`
	Error   *junitOutcome `xml:"error"`
	Failure *junitOutcome `xml:"failure"`
}

type junitOutcome struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// writeJUnit writes a suite for each cluster.
func writeJUnit(w io.Writer, results []Result, options Options) error {
	var suites []junitSuite
	for _, r := range Reports(results) {
		suites = append(suites, newJUnitSuite(r, options))
	}
	return writeSuites(w, suites...)
}

func writeSuites(w io.Writer, suites ...junitSuite) error {
	var all junitSuites
	for _, suite := range suites {
		suite.fit(junitLimit / len(suites))
		all.Suites = append(all.Suites, suite)
		all.Tests += suite.Tests
		all.Failures += suite.Failures
		all.Errors += suite.Errors
	}
	document, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(document)+"\n")
	}
	return err
}

// newJUnitSuite returns a suite with one test case for each object. One with findings is a failure, or is skipped if
// FailOn does not list them. An unknown object is an error, and so is each error of the report.
func newJUnitSuite(r *report.Report, options Options) junitSuite {
	r = options.relocated(r)
	suite := junitSuite{
		Name:   text.Safe(options.prefix(r, "/")) + "driftd",
		Output: strings.TrimSpace(shortened(text.Remarks(r), blockLimit) + "\n" + text.Summary(r)),
	}
	explained := map[[2]string]bool{}
	for _, o := range r.Objects {
		c := junitCase{Class: text.Safe(o.ID().GroupKind().String()), Name: text.Safe(o.ID().String())}
		switch {
		case o.State == report.Unknown:
			c.Error, explained[[2]string{o.Reason, o.Message}] = junitError(o.Reason, o.Message, o.Source), true
		case o.HasFindings():
			detail := shortened(text.Object(o), blockLimit)
			c.judge(options.FailOn.object(o), &junitOutcome{string(o.State), o.Verdict(), detail})
		}
		suite.add(c)
	}
	for _, a := range r.Applications {
		if a.State == report.Uncovered {
			c := junitCase{Class: "application", Name: text.Safe(a.Name)}
			c.judge(options.FailOn.uncovered(a), &junitOutcome{Type: string(a.State), Message: text.Safe(a.Reason)})
			suite.add(c)
		}
		if a.Behind != "" {
			c := junitCase{Class: "application", Name: text.Safe(a.Name) + " is up to date"}
			c.judge(options.FailOn.behind(a), &junitOutcome{Type: behindRule, Message: text.Safe(a.Behind)})
			suite.add(c)
		}
	}
	for _, e := range r.Errors {
		if !explained[[2]string{e.Reason, e.Message}] {
			suite.addError(e)
		}
	}
	// A test report tells cases apart by class and name alone.
	for i := range suite.Cases {
		suite.Cases[i].Class = text.Safe(options.prefix(r, "/")) + suite.Cases[i].Class
	}
	return suite
}

func junitError(reason, message, source string) *junitOutcome {
	return &junitOutcome{reason, text.Safe(message), text.Safe(strings.TrimPrefix(source+": "+message, ": "))}
}

func (c *junitCase) judge(fails bool, outcome *junitOutcome) {
	if fails {
		c.Failure = outcome
	} else {
		c.Skipped = outcome
	}
}

// urgency is lowest for the cases that matter most.
func (c junitCase) urgency() int {
	return slices.Index([]bool{c.Failure != nil, c.Error != nil, c.Skipped != nil, true}, true)
}

func (c junitCase) size() int {
	element, _ := xml.Marshal(c) // strings can always be encoded
	return len(element)
}

// fit leaves out the least urgent cases, until the rest take at most limit bytes. The counts still cover all.
func (s *junitSuite) fit(limit int) {
	cases := slices.Clone(s.Cases)
	slices.SortStableFunc(cases, func(a, b junitCase) int { return cmp.Compare(a.urgency(), b.urgency()) })
	for i, c := range cases {
		limit -= c.size()
		if limit < 0 {
			s.Cases, s.Output = cases[:i], s.Output+"\n"+leftOut(len(cases)-i, "cases")
			return
		}
	}
}

func (s *junitSuite) addError(e report.Error) {
	name := text.Safe(cmp.Or(e.Source, e.Object, e.Reason))
	s.add(junitCase{Class: "error", Name: name, Error: junitError(e.Reason, e.Message, e.Source)})
}

// add numbers a case whose class and name are taken, since GitLab would keep only one of the two.
func (s *junitSuite) add(c junitCase) {
	if s.names == nil {
		s.names = map[[2]string]int{}
	}
	key := [2]string{c.Class, c.Name}
	s.names[key]++
	if n := s.names[key]; n > 1 {
		c.Name += fmt.Sprintf(" (%d)", n)
	}
	s.Cases, s.Tests = append(s.Cases, c), s.Tests+1
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}
