package living

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/output/diff"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

var seed = flag.Uint64("seed", 1, "seed of the random edits")

// subject is a Deployment in many styles. The comment on a line names the edits that may change or remove it.
const subject = `# A comment that stays.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
  labels: {tier: front, "team": 'shop'} # labels
  annotations: # note
    note: | # note
      one
      two
spec:
  replicas: 2   # replicas

  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      tolerations:
        - {key: a, operator: Exists}
        # Between two items.
        - key: b
          value: "x" # toleration
      containers:
      - name: web
        image: 'web:1'  # image
        args: [--port, "80"] # args
        ports:
        - containerPort: 53
        - {containerPort: 80, name: http} # ports
        resources:
          limits:
            cpu: 0.5
            memory: 1024Mi # memory
        env:
        - name: MODE # MODE
          value: live # MODE
        - {name: LEVEL, value: "1"} # LEVEL
`

var texts = []string{"plain", "on", "", "12", "1e3", "a: b", "# c", "it's", `"q"`, "é☃", " x ", "a,b", "*x", "l1\nl2\n", "l1\n\n l2", "\x1b[0m", "null", "{a}"}

// edit is a JSON patch, with the comment of the lines that it may touch.
type edit struct{ mark, op, path string }

func randomEdit(r *rand.Rand) (edit, any) {
	const pod, container = "/spec/template/spec", "/spec/template/spec/containers/0"
	type fields = map[string]any
	text := texts[r.IntN(len(texts))]
	options := []struct {
		edit
		value any
	}{
		{edit{"replicas", "replace", "/spec/replicas"}, 3 + r.IntN(5)},
		{edit{"labels", "add", "/metadata/labels/new"}, []string{"true", "1", "x"}[r.IntN(3)]},
		{edit{"labels", "remove", "/metadata/labels/tier"}, nil},
		{edit{"labels", "replace", "/metadata/labels/team"}, "no"},
		{edit{"new note", "add", "/metadata/annotations/example.com~1new"}, text},
		{edit{"note", "replace", "/metadata/annotations/note"}, "one\n" + strings.ReplaceAll(text, "\x1b", "") + "\ntwo\n"},
		{edit{"image", "replace", container + "/image"}, "registry.example.com:5000/web:2"},
		{edit{"args", "add", container + "/args/1"}, text},
		{edit{"args", "remove", container + "/args"}, nil},
		{edit{"memory", "replace", container + "/resources/limits/memory"}, "2Gi"},
		{edit{"memory", "remove", container + "/resources/limits/memory"}, nil},
		{edit{"requests", "add", container + "/resources/requests"}, fields{"cpu": "100m"}},
		{edit{"ports", "replace", container + "/ports/1/name"}, "web"},
		{edit{"ports", "remove", container + "/ports/1"}, nil},
		{edit{"ports", "add", container + "/ports/-"}, fields{"containerPort": 53, "protocol": "UDP"}},
		{edit{"MODE", "replace", container + "/env/0/value"}, text},
		{edit{"MODE", "replace", container + "/env/0"}, fields{"name": "MODE", "valueFrom": fields{"fieldRef": fields{"fieldPath": "metadata.name"}}}},
		{edit{"LEVEL", "replace", container + "/env/1/value"}, text},
		{edit{"LEVEL", "remove", container + "/env/1"}, nil},
		{edit{"variable", "add", container + "/env/-"}, fields{"name": "NEW", "value": text}},
		{edit{"probe", "add", container + "/livenessProbe"}, fields{"httpGet": fields{"port": 80}}},
		{edit{"toleration", "replace", pod + "/tolerations/1/value"}, "y"},
		{edit{"toleration", "add", pod + "/tolerations/1"}, fields{"key": "c", "operator": "Exists"}},
		{edit{"sidecar", "add", pod + "/containers/-"}, fields{"name": "side", "image": "side:1", "command": []string{"sh", text}}},
		{edit{"volume", "add", pod + "/volumes"}, []fields{{"name": "a", "emptyDir": fields{}}, {"name": "b", "configMap": fields{"name": "b"}}}},
		{edit{"strategy", "replace", "/spec/strategy"}, fields{"type": "Recreate"}},
	}
	chosen := options[r.IntN(len(options))]
	return chosen.edit, chosen.value
}

// Each object gets a few random edits. Adopting them must leave check clean, touch no other line, and write no default.
func TestAdoptRandomEdits(t *testing.T) {
	t.Parallel()
	e, r := harness.New(t), rand.New(rand.NewPCG(*seed, 0))
	type sample struct {
		file, text string
		marks      []string
	}
	var samples []sample
	for i := range 60 {
		name := fmt.Sprint("web-", i)
		s := sample{file: "manifests/" + name + ".yaml", text: strings.Replace(subject, "NAME", name, 1)}
		e.Apply("kubectl", s.text)
		var patch []map[string]any
		for range 1 + r.IntN(4) {
			if edit, value := randomEdit(r); !slices.Contains(s.marks, edit.mark) {
				s.marks, patch = append(s.marks, edit.mark), append(patch, map[string]any{"op": edit.op, "path": edit.path, "value": value})
			}
		}
		// From the last index to the first, so that no operation moves what a later one names.
		slices.SortStableFunc(patch, func(a, b map[string]any) int { return strings.Compare(b["path"].(string), a["path"].(string)) })
		data, _ := json.Marshal(patch)
		e.Patch("Deployment/"+name, "kubectl-edit", string(data))

		switch stored := s.text; i % 5 {
		case 0:
			data, _ = yaml.YAMLToJSON([]byte(s.text))
			var indented bytes.Buffer
			_ = json.Indent(&indented, data, "", "\t")
			s.file, s.text = "manifests/"+name+".json", indented.String()
			e.Write(s.file, s.text)
		case 1:
			s.text = strings.ReplaceAll("---\n"+s.text+"--- # the end\n", "\n", "\r\n")
			e.Write(s.file, s.text)
		case 2:
			s.text = "\ufeff" + s.text
			e.Write(s.file, s.text)
		default:
			e.Write(s.file, stored)
		}
		samples = append(samples, s)
	}

	expect(t, "drifted objects", len(samples), e.Check().Counts()[report.Drifted])
	driftd(e, "adopt", "--cause=edit,unclear").Exits(0)
	driftd(e, "check", "--strict").Exits(0)
	for _, s := range samples {
		got := read(t, e, s.file)
		for _, line := range diff.Lines(slices.Collect(strings.Lines(s.text)), slices.Collect(strings.Lines(got))) {
			_, comment, _ := strings.Cut(line.Text, " # ")
			switch {
			case line.Op == diff.Live && slices.ContainsFunc(defaults, func(key string) bool { return strings.Contains(line.Text, key) }):
				t.Errorf("seed %d: %s gained the default %q", *seed, s.file, line.Text)
			case line.Op == diff.Live && strings.HasSuffix(line.Text, "\r\n") != strings.Contains(s.text, "\r\n"):
				t.Errorf("seed %d: %s gained %q, with another line end", *seed, s.file, line.Text)
			case line.Op == diff.Declared && strings.HasSuffix(s.file, ".yaml") && !slices.Contains(s.marks, strings.TrimSpace(comment)):
				t.Errorf("seed %d: %s lost %q to the edits %q:\n%s", *seed, s.file, line.Text, s.marks, got)
			case line.Op == diff.Declared && strings.Contains(line.Text, `"cpu": 0.5,`) && !slices.Contains(s.marks, "memory"):
				t.Errorf("seed %d: %s had a value respelled:\n%s", *seed, s.file, got)
			}
		}
	}
}

var defaults = []string{"terminationMessage", "imagePullPolicy", "TCP", "Threshold", "scheme", "defaultMode", "apiVersion"}
