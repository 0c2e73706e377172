package chart

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/driftd/driftd/internal/secret"
)

// Helm's messages may quote a value, and any value may be meant for a Secret. So only parts that hold none are kept.
const withheld = "the rest of the message may quote a value: run helm template to see it"

var (
	position = regexp.MustCompile(`[\w./-]+/templates/[\w./-]+(:\d+)+`)
	// ownMessage matches a syntax error, and what fail or required says.
	ownMessage = regexp.MustCompile(`(?s)^(parse|execution) error (?:at|in) \([^)]*\): (.*)`)
)

func explainLoad(err error) error {
	phrases := secret.ChartPhrases.In(err.Error())
	return errors.New(strings.Join(append(phrases[:min(4, len(phrases))], withheld), ": "))
}

func explainTemplate(err error, chart *chartv2.Chart) error {
	message := err.Error()
	// A syntax error comes before any value is read.
	if own := ownMessage.FindStringSubmatch(message); own != nil && (own[1] == "parse" || isWrittenIn(chart, own[2])) {
		return errors.New(strings.Join(strings.Fields(message), " "))
	}
	// A trace of includes has the cause last.
	causes := secret.TemplatePhrases.In(message)
	parts := slices.Concat(position.FindAllString(message, 1), causes[max(0, len(causes)-2):], []string{withheld})
	return errors.New(strings.Join(parts, ": "))
}

// isWrittenIn reports whether text is a string in a template, and so was not made from values.
func isWrittenIn(chart *chartv2.Chart, text string) bool {
	hasText := func(f *common.File) bool { return bytes.Contains(f.Data, []byte(strconv.Quote(text))) }
	return slices.ContainsFunc(chart.Templates, hasText) ||
		slices.ContainsFunc(chart.Dependencies(), func(c *chartv2.Chart) bool { return isWrittenIn(c, text) })
}
