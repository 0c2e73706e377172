package manifest

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gopkg.in/yaml.v3"
)

var streamLines = []string{
	"a: 1", "b: 2", "c:", "  d: 3", "- e", "---", "---", "---", "---", "--- # c", "---#c", "--- f", "...", "%YAML 1.1", "", "# c",
	"g: &x 1", "h: *x", "i: |", "j: |+", "  text", `k: "open`, `closed"`, "{l: 1}", "m: [", "]", "n: ! 1", "!", "? o", "p: a\u2028  b",
}

// readsAsAlone holds a stream against reading each section alone, and returns how many sections it read.
func readsAsAlone(t *testing.T, text string) (read int) {
	t.Helper()
	together := stream{text: text}
	for section := range Sections(text) {
		got := together.read(section)
		if got == nil {
			continue
		}
		read++
		want, err := readYAML(section.Text)
		if err != nil {
			t.Fatalf("%q: the stream reads %q, which alone gives %v", text, section.Text, err)
		}
		comments := cmpopts.IgnoreFields(yaml.Node{}, "HeadComment", "LineComment", "FootComment")
		if d := cmp.Diff(want, got, comments); d != "" {
			t.Fatalf("%q (-alone +in the stream):\n%s", text, d)
		}
	}
	return read
}

func TestAStreamReadsEachSectionAsItIsReadAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	read := 0
	for range 20000 {
		var text strings.Builder
		for range 1 + random.IntN(10) {
			text.WriteString(streamLines[random.IntN(len(streamLines))] + "\n")
		}
		read += readsAsAlone(t, text.String())
	}
	if read < 1000 {
		t.Errorf("the stream read only %d sections", read)
	}
}

func FuzzStream(f *testing.F) {
	f.Add(strings.Join(streamLines, "\n"))
	f.Add("a: 1\n---\nb:\n- c: d\n---\ne: |\n  f\n")
	f.Fuzz(func(t *testing.T, data string) {
		if text, err := decodeText([]byte(data)); err == nil {
			readsAsAlone(t, text)
		}
	})
}
