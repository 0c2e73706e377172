package compare

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/wildcard"
)

// Pattern matches a field and everything in it. It is written as the report
// prints a path, and * stands for any text within one step:
//
//	.spec.template.spec.containers[name="istio-*"]
//	.spec.ports[*].nodePort
//	.metadata.annotations.example.com/*
//
// A printed path does not show which of its dots belong to a key, so a pattern
// is matched against each path's own steps rather than split into steps itself.
type Pattern struct {
	text string
}

// ParsePattern refuses text that no path could match.
func ParsePattern(text string) (Pattern, error) {
	if err := checkPattern(text); err != nil {
		return Pattern{}, fmt.Errorf("path %#q: %w", text, err)
	}
	return Pattern{text}, nil
}

// String returns the pattern as it was written.
func (p Pattern) String() string { return p.text }

func checkPattern(text string) error {
	if !strings.HasPrefix(text, ".") {
		return errors.New("must start with a dot, as in .spec.replicas")
	}
	if text == "." || strings.HasPrefix(text, "..") {
		return errors.New("a field name must follow the first dot")
	}
	if strings.TrimSpace(text) != text {
		return errors.New("must not end in a space")
	}
	for {
		name, rest, found := strings.Cut(text, "[")
		if strings.Contains(name, "]") {
			return errors.New("] closes nothing")
		}
		if strings.Contains(name, ",.") || strings.Contains(name, " .") {
			return errors.New("write one path on each line")
		}
		if !found {
			return nil
		}
		var err error
		if text, err = skipSelector(rest); err != nil {
			return err
		}
		if text != "" && text[0] != '.' && text[0] != '[' {
			return errors.New("a dot or [ must follow ]")
		}
	}
}

// skipSelector reads what stands between [ and ], and returns what follows.
func skipSelector(text string) (string, error) {
	for previous := ""; ; {
		end := strings.IndexAny(text, "=,]")
		if end < 0 {
			return "", errors.New("[ is not closed")
		}
		name := text[:end]
		if text[end] != '=' {
			if _, err := strconv.ParseUint(name, 10, 31); err != nil && name != "*" {
				return "", errors.New(`a list item is written [name="app"], [="value"], [0] or [*]`)
			}
			text = text[end:]
		} else {
			if strings.ContainsAny(name, "?(@\" \n") {
				return "", errors.New(`a key is written [name="app"], with no spaces or filters`)
			}
			if name < previous && !strings.Contains(name, "*") {
				return "", fmt.Errorf("keys stand in alphabetical order: %s before %s", name, previous)
			}
			var err error
			if text, err = skipValue(text[end+1:]); err != nil {
				return "", err
			}
			previous = name
		}
		switch {
		case strings.HasPrefix(text, "]"):
			return text[1:], nil
		case !strings.HasPrefix(text, ","):
			return "", errors.New("a comma or ] must follow a key's value")
		}
		text = text[1:]
	}
}

func skipValue(text string) (string, error) {
	if strings.HasPrefix(text, `"`) {
		quoted, err := strconv.QuotedPrefix(text)
		if err != nil {
			return "", errors.New("a quoted value is not closed, or has a bad escape")
		}
		return text[len(quoted):], nil
	}
	end := strings.IndexAny(text, ",]")
	if end < 0 {
		return "", errors.New("[ is not closed")
	}
	bare := text[:end]
	_, err := strconv.ParseFloat(strings.ReplaceAll(bare, "*", "0"), 64)
	if err != nil && bare != "true" && bare != "false" {
		return "", fmt.Errorf("a string needs double quotes: %q", strings.Trim(bare, "'"))
	}
	return text[end:], nil
}

// Match reports whether path is a field that the pattern names, or lies inside one.
func (p Pattern) Match(path fieldpath.Path) bool {
	// starts[i] is set if the steps so far can use up exactly p.text[:i].
	starts := make([]bool, len(p.text)+1)
	starts[0] = true
	for _, element := range path {
		step, next := element.String(), make([]bool, len(starts))
		for from, reached := range starts {
			if !reached || from == len(p.text) || p.text[from] != step[0] {
				continue
			}
			for to := from + 1; to <= len(p.text); to++ {
				atBoundary := to == len(p.text) || p.text[to] == '.' || p.text[to] == '['
				next[to] = next[to] || atBoundary && wildcard.Match(p.text[from:to], step)
			}
		}
		starts = next
		if starts[len(p.text)] {
			return true
		}
	}
	return false
}
