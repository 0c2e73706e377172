package flux

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/worker"
	"github.com/driftd/driftd/pkg/object"
)

// Nested expressions can multiply a value without end, so substitution runs in a worker process.
var substitutionJob = worker.Job[substitution, []expansion]{Name: "substitute", CPU: time.Minute, Do: substitution.run}

//nolint:gochecknoinits // See worker.Job.Serve.
func init() { substitutionJob.Serve() }

// substitution asks for variables to be substituted in the JSON of some objects.
type substitution struct {
	Values map[string]string
	// Secret tells which of the values come from Secrets.
	Secret map[string]bool
	// Strict makes a variable with no value and no default an error.
	Strict bool
	// Incomplete keeps such a variable as written, since its value may be in a source that cannot be read.
	Incomplete bool
	Objects    [][]byte
}

// expansion is one object after substitution.
type expansion struct {
	JSON      []byte
	Sensitive build.Sensitive
	// Problem says why there is no JSON, and ProblemAt has the steps to the field at fault, if that is known.
	Problem   string
	ProblemAt []string
}

func (s substitution) run(worker.Open) ([]expansion, error) {
	expansions := make([]expansion, len(s.Objects))
	for i, data := range s.Objects {
		content, err := object.Decode(data)
		if err != nil {
			return nil, err
		}
		expansions[i] = s.expandObject(data, content)
	}
	return expansions, nil
}

// expandObject works on the object's YAML text, as Flux does, so a variable can make a number or a list.
func (s substitution) expandObject(data []byte, content map[string]any) expansion {
	text, err := yaml.JSONToYAML(data)
	if err != nil {
		return expansion{Problem: "it cannot be written as YAML"}
	}
	expanded, _, err := s.expand(string(text))
	if missing, ok := errors.AsType[missingVariable](err); ok {
		uses := secret.Fields(content, func(text string) bool { return strings.Contains(text, "${"+string(missing)) })
		if content["kind"] == "Secret" { // what looks like a variable may be part of a password
			missing = secret.Hidden
		}
		return expansion{Problem: missing.Error(), ProblemAt: append(uses, nil)[0]}
	}
	if err != nil {
		return expansion{Problem: err.Error()}
	}
	data, err = yaml.YAMLToJSON([]byte(expanded))
	if err != nil { // the parser's own message could quote a variable's value
		return expansion{Problem: "it is not valid YAML once its variables are substituted"}
	}
	return expansion{JSON: data, Sensitive: s.findSecrets(content)}
}

type missingVariable string

func (m missingVariable) Error() string {
	return "the variable " + string(m) + " has no value and no default: set it, or write $${...} to keep the text"
}

// expand substitutes the variables in text, and reports whether it used one from a Secret.
func (s substitution) expand(text string) (expanded string, usedSecret bool, err error) {
	defer func() {
		// envsubst panics on some offsets, which must fail only the object that has them.
		if recover() != nil {
			err = errors.New("a ${...} expression cannot be evaluated")
		}
	}()
	template, err := envsubst.Parse(text)
	if err != nil {
		return "", false, fmt.Errorf("a ${...} expression is malformed (%w): write $${...} to keep the text", err)
	}
	kept := map[string]bool{} // the variables that stay as written
	for {
		last := ""
		expanded, err = template.Execute(func(name string) (string, bool) {
			value, found := s.Values[name]
			last, usedSecret = name, usedSecret || s.Secret[name]
			if kept[name] {
				return "${" + name + "}", true
			}
			return value, found || !s.Strict && !s.Incomplete
		})
		switch {
		case err == nil:
			return expanded, usedSecret, nil
		case !s.Incomplete || kept[last]:
			return "", usedSecret, missingVariable(last)
		}
		kept[last] = true
	}
}

var expression = regexp.MustCompile(`\$\{[^{}]*\}`)

// findSecrets takes an object before substitution, and finds what Secrets put into it.
func (s substitution) findSecrets(content map[string]any) (found build.Sensitive) {
	found.Fields = secret.Fields(content, func(text string) bool {
		if !strings.Contains(text, "${") {
			return false
		}
		whole, usedSecret, err := s.expand(text)
		if !usedSecret {
			return err != nil // what cannot be evaluated alone may hold anything
		}
		before := len(found.Secrets)
		for _, e := range expression.FindAllString(text, -1) {
			if value, usedSecret, _ := s.expand(e); usedSecret {
				found.Secrets = append(found.Secrets, value, strings.Trim(value, `"' `))
			}
		}
		if len(found.Secrets) == before {
			found.Secrets = append(found.Secrets, whole)
		}
		return true
	})
	found.Secrets = slices.DeleteFunc(found.Secrets, func(secret string) bool { return secret == "" })
	return found
}
