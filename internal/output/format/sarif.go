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
}

// SARIF writes version 2.1.0, with one result for each finding. One that FailOn lists is an error,
// and any other a warning. The report's own errors are notifications of a failed invocation.
func SARIF(w io.Writer, r *report.Report, options Options) error {
	run := sarifRun{Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{Name: "driftd", Version: options.Version, Rules: sarifRules}
	add := func(rule string, fails bool, message, identity string, at sarifLocation) {
		result := sarifResult{Rule: rule, Level: "warning", Message: plainMessage(message), Locations: []sarifLocation{at}}
		if fails {
			result.Level = "error"
		}
		result.Fingerprints = map[string]string{"driftdFinding/v1": fmt.Sprintf("%x", sha256.Sum256([]byte(identity)))}
		run.Results = append(run.Results, result)
	}
	for _, o := range r.Objects {
		id := o.ID()
		name := path.Join(id.Namespace, id.GroupKind().String(), id.Name)
		for _, f := range o.Fields {
			rule := report.Drifted
			if o.State == report.Edited {
				rule = o.State
			}
			add(string(rule), options.FailOn.field(o, f), describeField(o, f), name+" "+f.Path, options.location(cmp.Or(f.Source, o.Source), name))
		}
		if len(o.Fields) == 0 && hasFindings(o) {
			add(string(o.State), options.FailOn.object(o), id.String()+" is "+verdict(o)+by(o.User, o.Manager), name, options.location(o.Source, name))
		}
	}
	for _, a := range r.Applications {
		if a.State == report.Uncovered {
			add(string(a.State), options.FailOn.application(a), a.Name+" is not compared: "+a.Reason, a.Name, options.location("", a.Name))
		}
	}
	invocation := sarifInvocation{Successful: !r.Incomplete()}
	if left := len(run.Results) - resultLimit; left > 0 {
		slices.SortStableFunc(run.Results, func(a, b sarifResult) int { return strings.Compare(a.Level, b.Level) }) // errors first
		run.Results = run.Results[:resultLimit]
		invocation.Notifications = append(invocation.Notifications, sarifNotification{Level: "warning", Message: plainMessage(leftOut(left, "findings"))})
	}
	for i, e := range r.Errors {
		if i == notificationLimit {
			invocation.Notifications = append(invocation.Notifications, sarifNotification{Level: "error", Message: plainMessage(leftOut(len(r.Errors)-i, "errors"))})
			break
		}
		n := sarifNotification{Level: "error", Message: plainMessage(e.Message + " [" + e.Reason + "]")}
		if options.place(e.Source).file != "" {
			n.Locations = []sarifLocation{options.location(e.Source, "")}
		}
		invocation.Notifications = append(invocation.Notifications, n)
	}
	run.Invocations = []sarifInvocation{invocation}

	encoder := json.NewEncoder(report.EscapeJSON(w))
	encoder.SetIndent("", "  ")
	return encoder.Encode(sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}})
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

// location gives what has no file a path under "cluster/": GitHub refuses a result without a file.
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
