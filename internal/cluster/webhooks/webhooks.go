// Package webhooks knows which kinds a mutating admission webhook may rewrite, so that
// a finding blames one only where one could be the cause.
package webhooks

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
)

var configurations = informer.Resource{
	GroupVersionResource: admissionv1.SchemeGroupVersion.WithResource("mutatingwebhookconfigurations"),
	Kind:                 "MutatingWebhookConfiguration",
}

// Annotator returns a function that rewords the hints of a report. It reads nothing until a hint blames a
// webhook, and then watches the MutatingWebhookConfigurations until ctx ends.
// While those cannot be read, the hints stay as they are.
func Annotator(ctx context.Context, client *informer.Client) func(*report.Report) {
	changed := wake.NewSignal()
	watch := sync.OnceValue(func() *informer.Informer {
		options := informer.Options{Optional: true, Handler: func(informer.Event) { changed.Send() }}
		i := client.Start(ctx, configurations, options)
		i.Want(informer.Selection{"": nil})
		return i
	})
	return func(r *report.Report) {
		if !slices.ContainsFunc(r.Objects, blamesWebhook) {
			return
		}
		rules, err := readRules(watch())
		for errors.Is(err, informer.ErrPending) && client.Timing().Once {
			if !wake.Wait(ctx, changed) {
				return
			}
			rules, err = readRules(watch())
		}
		if err == nil {
			reword(r, rules)
		}
	}
}

func blamesWebhook(o *report.Object) bool {
	blames := func(f report.Field) bool { return compare.HintWithoutWebhook(f.Hint) != f.Hint }
	return slices.ContainsFunc(o.Fields, blames)
}

func readRules(from *informer.Informer) (rules []admissionv1.RuleWithOperations, err error) {
	objects, err := from.List("")
	if err != nil {
		return nil, err
	}
	for _, live := range objects {
		var configuration admissionv1.MutatingWebhookConfiguration
		if err := json.Unmarshal(live.Body, &configuration); err != nil {
			return nil, err
		}
		for _, webhook := range configuration.Webhooks {
			rules = append(rules, webhook.Rules...)
		}
	}
	return rules, nil
}

// reword stops hints from blaming a webhook for the kinds that none mutates.
// It edits copies of the report's objects, since a published object is never modified.
func reword(r *report.Report, rules []admissionv1.RuleWithOperations) {
	for i, o := range r.Objects {
		coversKind := func(rule admissionv1.RuleWithOperations) bool { return covers(rule, o.ID().GroupKind()) }
		if !blamesWebhook(o) || slices.ContainsFunc(rules, coversKind) {
			continue
		}
		reworded := *o
		reworded.Fields = slices.Clone(o.Fields)
		for j, f := range o.Fields {
			reworded.Fields[j].Hint = compare.HintWithoutWebhook(f.Hint)
		}
		r.Objects[i] = &reworded
	}
}

// covers reports whether a webhook's rule may apply to a kind.
// It errs towards yes: it looks at no selector, and a custom kind may have any plural.
func covers(rule admissionv1.RuleWithOperations, kind schema.GroupKind) bool {
	if !slices.Contains(rule.APIGroups, kind.Group) && !slices.Contains(rule.APIGroups, "*") {
		return false
	}
	if strings.Contains(kind.Group, ".") {
		return true
	}
	plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	return slices.ContainsFunc(rule.Resources, func(resource string) bool {
		resource = strings.TrimSuffix(resource, "/*")
		return resource == plural.Resource || resource == "*"
	})
}
