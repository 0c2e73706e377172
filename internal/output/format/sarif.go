package format

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/report"
)

// GitHub keeps 5,000 results, and refuses a file with 25,000 or of over 10 MB when compressed.
const (
	resultLimit       = 5_000
	notificationLimit = 100
	messageLimit      = 1_200 // bytes
)

// sarifRules has one rule for each state that is a finding.
var sarifRules = []sarifRule{
	{string(report.Drifted), sarifMessage{"A live field differs from its manifest"}},
	{string(report.Missing), sarifMessage{"A declared object is not in the cluster"}},
	{string(report.Orphaned), sarifMessage{"A member of the set is no longer declared"}},
	{string(report.Edited), sarifMessage{"A person edited an object that no source declares"}},
	{string(report.Undeclared), sarifMessage{"A person made an object that no source declares"}},
	{string(report.Uncovered), sarifMessage{"An application is not compared"}},
	{behindRule, sarifMessage{"An application's newer revision is waiting, was refused or was rolled back"}},
}

const behindRule = "behind"

// writeSARIF writes version 2.1.0, with one result for each finding. One that FailOn lists is an error, and any
// other a warning. Errors are notifications of a failed invocation. All clusters share a run, as GitHub takes only 20.
func writeSARIF(w io.Writer, clusters []Result, options Options) error {
	reports := Reports(clusters)
	var results []sarifResult
	var failures []sarifNotification
	for _, r := range reports {
		results = append(results, sarifResults(r, options)...)
		failures = append(failures, options.sarifFailures(r.Errors, options.prefix(r, ": "))...)
	}
	return options.writeSARIFRun(w, sarifRules, results, failures, options.FailOn.Status(reports...) != Trouble)
}

func (o Options) sarifFailures(errors []report.Error, prefix string) (failures []sarifNotification) {
	for _, e := range errors {
		n := sarifNotification{Level: "error", Message: plainMessage(prefix + e.Message + " [" + e.Reason + "]")}
		if o.place(e.Source).file != "" {
			n.Locations = []sarifLocation{o.location(e.Source, "")}
		}
		failures = append(failures, n)
	}
	return failures
}

// writeSARIFRun writes a log with one run, cut to what GitHub accepts. Complete is false after any error.
func (o Options) writeSARIFRun(
	w io.Writer, rules []sarifRule, results []sarifResult, failures []sarifNotification, complete bool,
) error {
	run, invocation := sarifRun{Results: append([]sarifResult{}, results...)}, sarifInvocation{Successful: complete}
	run.Tool.Driver = sarifDriver{Name: "driftd", Version: o.Version, Rules: rules}
	if left := len(run.Results) - resultLimit; left > 0 {
		errorsFirst := func(a, b sarifResult) int { return strings.Compare(a.Level, b.Level) }
		slices.SortStableFunc(run.Results, errorsFirst)
		run.Results = run.Results[:resultLimit]
		invocation.Notifications = []sarifNotification{
			{Level: "warning", Message: plainMessage(leftOut(left, "findings"))},
		}
	}
	if left := len(failures) - notificationLimit; left > 0 {
		failures = append(failures[:notificationLimit], sarifNotification{
			Level: "error", Message: plainMessage(leftOut(left, "errors")),
		})
	}
	invocation.Notifications = append(invocation.Notifications, failures...)
	run.Invocations = []sarifInvocation{invocation}

	encoder := json.NewEncoder(report.EscapeJSON(w))
	encoder.SetIndent("", "  ")
	return encoder.Encode(sarifLog{
		Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run},
	})
}

func sarifResults(r *report.Report, options Options) (results []sarifResult) {
	failOn, cluster := options.FailOn, options.prefix(r, "/")
	add := func(rule string, fails bool, message, identity string, at sarifLocation) {
		results = append(results, newSARIFResult(rule, fails, options.prefix(r, ": ")+message, identity, at))
	}
	for _, o := range r.Objects {
		id := o.ID()
		name := cluster + path.Join(id.Namespace, id.GroupKind().String(), id.Name)
		rule := report.Drifted
		if o.State == report.Edited {
			rule = o.State
		}
		// An object can fail by its own cause, and then one of its results must be an error.
		fails := func(f report.Field) bool { return failOn.field(o, f) }
		failsWhole := failOn.object(o) && !slices.ContainsFunc(o.Fields, fails)
		for _, f := range o.Fields {
			at := options.location(cmp.Or(f.Source, o.Source), name)
			add(string(rule), failsWhole || failOn.field(o, f), describeField(o, f), name+" "+f.Path, at)
		}
		if len(o.Fields) == 0 && o.HasFindings() {
			add(string(o.State), failsWhole, id.String()+" is "+o.Verdict()+by(o.User, o.Manager),
				name, options.location(o.Source, name))
		}
	}
	for _, a := range r.Applications {
		name := cluster + a.Name
		at := options.location("", name)
		if a.State == report.Uncovered {
			add(string(a.State), failOn.uncovered(a), a.Name+" is not compared: "+a.Reason, name, at)
		}
		if a.Behind != "" {
			add(behindRule, failOn.behind(a), a.Name+" is behind: "+a.Behind, name+" "+behindRule, at)
		}
	}
	return results
}

func newSARIFResult(rule string, fails bool, message, identity string, at sarifLocation) sarifResult {
	result := sarifResult{
		Rule: rule, Level: "warning", Message: plainMessage(message), Locations: []sarifLocation{at},
		Fingerprints: map[string]string{"driftdFinding/v1": fmt.Sprintf("%x", sha256.Sum256([]byte(identity)))},
	}
	if fails {
		result.Level = "error"
	}
	return result
}

func describeField(o *report.Object, f report.Field) string {
	message := fmt.Sprintf("%s: %s %s%s", o.ID(), f.Path, f.Change, by(f.User, f.Manager))
	if f.Desired != nil {
		message += "; declared " + shortened(string(f.Desired), cellLimit)
	}
	if f.Live != nil {
		message += "; live " + shortened(string(f.Live), cellLimit)
	}
	return message
}

func by(user, manager string) string {
	if author := cmp.Or(user, manager); author != "" {
		return " by " + author
	}
	return ""
}

// In a message, braces are placeholders and [text](target) is a link.
var messageEscaper = strings.NewReplacer("{", "{{", "}", "}}", "](", `]\(`)

func plainMessage(s string) sarifMessage {
	return sarifMessage{messageEscaper.Replace(shortened(text.Safe(s), messageLimit))}
}

// location returns where a result is. GitHub refuses one without a file, so that gets a path under "cluster/".
func (o Options) location(source, name string) (at sarifLocation) {
	p := o.place(source)
	if p.file == "" {
		p = place{file: "cluster/" + name}
	}
	at.Physical.Artifact.URI = (&url.URL{Path: p.file}).String()
	at.Physical.Region.StartLine = max(p.line, 1)
	if name != "" {
		at.Logical = []sarifLogicalLocation{{Name: name, Kind: "resource"}}
	}
	return at
}
