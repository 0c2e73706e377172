package flux

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

const substituteKey = "kustomize.toolkit.fluxcd.io/substitute"

// postBuild substitutes variables, if there are any, and then sets commonMetadata. An object that fails is left out.
func (b *builder) postBuild(v *variables) {
	built := b.result.Manifests
	objects := built.Objects
	built.Objects = nil
	for _, o := range objects {
		changed, secrets, err := v.substitute(o)
		if err == nil {
			changed, err = b.spec.CommonMetadata.setOn(changed)
		}
		if err != nil {
			b.result.Fail(b.declared, err)
			continue
		}
		built.Objects = append(built.Objects, changed)
		b.result.MarkSensitive(changed, secrets)
	}
	for i, skipped := range built.Skipped {
		if skipped.Object != nil {
			built.Skipped[i] = v.rename(skipped, b.inheritedSecrets())
		}
	}
	if v != nil && len(v.unknown) > 0 {
		b.result.Fail(b.declared, build.Uncoveredf("with no cluster, the variables in %s are left as written", strings.Join(v.unknown, " and ")))
	}
}

// substitute works on the object's YAML text, as Flux does, so a variable can make a number or a list.
func (v *variables) substitute(o *manifest.Object) (*manifest.Object, build.Sensitive, error) {
	var none build.Sensitive
	if v == nil || !bytes.Contains(o.JSON, []byte("$")) || substitutionDisabled(o) {
		return o, none, nil
	}
	fail := func(steps []string, err error) error {
		return &manifest.Error{Source: o.Locate(steps), Reason: build.ReasonVariable, Err: fmt.Errorf("%s %s: %w", o.Kind, o.Name, err)}
	}
	content, err := object.Decode(o.JSON)
	if err != nil {
		return nil, none, fail(nil, err)
	}
	data, err := v.expandJSON(o.JSON)
	if missing, ok := errors.AsType[missingVariable](err); ok {
		uses := secret.Fields(content, func(text string) bool { return strings.Contains(text, "${"+string(missing)) })
		if o.Kind == "Secret" { // what looks like a variable may be part of a password
			err = missingVariable(secret.Hidden)
		}
		return nil, none, fail(append(uses, nil)[0], err)
	} else if err != nil {
		return nil, none, fail(nil, err)
	}
	changed, err := o.WithJSON(data)
	if err != nil {
		return nil, none, err
	}
	return changed, v.findSecrets(content), nil
}

func substitutionDisabled(o *manifest.Object) bool {
	m := metadataOf(o)
	return m.Labels[substituteKey] == "disabled" || m.Annotations[substituteKey] == "disabled"
}

func metadataOf(o *manifest.Object) metadata {
	var content struct {
		Metadata metadata `json:"metadata"`
	}
	_ = build.Decode(o.JSON, &content) // a value that is not a string spoils only itself
	return content.Metadata
}

type missingVariable string

func (m missingVariable) Error() string {
	return fmt.Sprintf("the variable %s has no value and no default: set it, or write $${...} to keep the text", string(m))
}

func (v *variables) expandJSON(data []byte) ([]byte, error) {
	text, err := yaml.JSONToYAML(data)
	if err != nil {
		return nil, errors.New("it cannot be written as YAML")
	}
	expanded, _, err := v.expand(string(text))
	if err != nil {
		return nil, err
	}
	// The parser's own message could quote a variable's value.
	if manifest.CheckLimits("", []byte(expanded)) == nil {
		if data, err = yaml.YAMLToJSON([]byte(expanded)); err == nil {
			return data, nil
		}
	}
	return nil, errors.New("it is not valid YAML once its variables are substituted")
}

// expand substitutes the variables in text, and reports whether it used one from a Secret.
func (v *variables) expand(text string) (expanded string, usedSecret bool, err error) {
	defer func() {
		// envsubst panics on some offsets, and one bad manifest must not end the daemon.
		if recover() != nil {
			err = errors.New("a ${...} expression cannot be evaluated")
		}
	}()
	if err := v.checkLimits(text); err != nil {
		return "", false, err
	}
	template, err := envsubst.Parse(text)
	if err != nil {
		return "", false, fmt.Errorf("a ${...} expression is malformed (%w): write $${...} to keep the text", err)
	}
	kept := map[string]bool{} // variables that may be in a source that cannot be read
	for {
		last := ""
		expanded, err = template.Execute(func(name string) (string, bool) {
			variable, found := v.values[name]
			last, usedSecret = name, usedSecret || variable.secret
			if kept[name] {
				return "${" + name + "}", true
			}
			return variable.value, found || !v.strict && len(v.unknown) == 0
		})
		switch {
		case err == nil:
			return expanded, usedSecret, nil
		case len(v.unknown) == 0 || kept[last]:
			return "", usedSecret, missingVariable(last)
		}
		kept[last] = true
	}
}

var expression = regexp.MustCompile(`\$\{[^{}]*\}`)

// findSecrets takes an object before substitution, and finds what Secrets put into it.
func (v *variables) findSecrets(content map[string]any) (found build.Sensitive) {
	found.Fields = secret.Fields(content, func(text string) bool {
		if !strings.Contains(text, "${") {
			return false
		}
		whole, usedSecret, err := v.expand(text)
		if !usedSecret {
			return err != nil // what cannot be evaluated alone may hold anything
		}
		before := len(found.Secrets)
		for _, e := range expression.FindAllString(text, -1) {
			if value, usedSecret, _ := v.expand(e); usedSecret {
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

// rename substitutes variables in the name of a skipped object, which is all that is kept of it.
func (v *variables) rename(s manifest.Skipped, inherited []string) manifest.Skipped {
	name, namespace := s.Object.Name, s.Object.Namespace
	hidden := secret.Contains(name, inherited) || secret.Contains(namespace, inherited)
	if v != nil && !hidden && strings.Contains(name+namespace, "$") {
		expanded, usedSecret, err := v.expand(namespace + "/" + name)
		namespace, name, _ = strings.Cut(expanded, "/")
		data, _ := json.Marshal(map[string]any{ // cannot fail for strings
			"apiVersion": s.Object.APIVersion, "kind": s.Object.Kind, "metadata": map[string]string{"namespace": namespace, "name": name},
		})
		if err == nil {
			s.Object, err = s.Object.WithJSON(data)
		}
		hidden = usedSecret || err != nil
	}
	if hidden {
		s.Object, s.Unread = nil, true
	}
	return s
}

// setOn returns the object with m's labels and annotations, which replace any of its own.
func (m metadata) setOn(o *manifest.Object) (*manifest.Object, error) {
	if len(m.Labels)+len(m.Annotations) == 0 {
		return o, nil
	}
	content, err := object.Decode(o.JSON)
	if err != nil {
		return nil, err
	}
	meta, _ := content["metadata"].(map[string]any) // never nil: it has the object's name
	for field, pairs := range map[string]map[string]string{"labels": m.Labels, "annotations": m.Annotations} {
		for key, value := range pairs {
			existing, ok := meta[field].(map[string]any)
			if !ok {
				existing = map[string]any{}
				meta[field] = existing
			}
			existing[key] = value
		}
	}
	data, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	return o.WithJSON(data)
}
