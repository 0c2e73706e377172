package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
)

const (
	objectStart = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	selfAnchor  = objectStart + "data: &a\n  k: *a\n"
)

func aliasBomb() string {
	text := objectStart + "a0: &a0 [x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return text
}

func TestDenseTextIsRefusedUnparsed(t *testing.T) {
	for _, text := range []string{
		"[" + strings.Repeat("a,", 2*freeNodes) + "]",
		strings.Repeat("-\n", 2*freeNodes),
		strings.Repeat("{}", 2*freeNodes),
		strings.Repeat("a\n---\n", maxNodes/documentCost),
		strings.Repeat("["+strings.Repeat("a,", maxNodes/10)+"]\n---\n", 10),
	} {
		expect(t, Parse("a.yaml", []byte(text)), "!"+ReasonLimit)
		_, parseErr := ParseYAML("a.yaml", []byte(text))
		if parseErr == nil || CheckLimits("a.yaml", []byte(text)) == nil {
			t.Errorf("%.20q is not refused", text)
		}
	}
}

func TestALongListIsNotDense(t *testing.T) {
	const item = `{"apiVersion":"v1","kind":"Service","metadata":{"name":"web","labels":{"app":"web"}},"spec":{"ports":[{"name":"http","port":80}]}},`
	if err := checkDensity(`{"kind":"List","items":[` + strings.Repeat(item, 100_000) + "]}"); err != nil {
		t.Error(err)
	}
}

func TestParseYAML(t *testing.T) {
	documents, err := ParseYAML("c.yaml", []byte("# nothing\n---\na: 1\n---\nb: &b [1]\nc: *b\n"))
	if err != nil || len(documents) != 2 || documents[1].Content[2].Line != 6 {
		t.Errorf("got %v and %v", documents, err)
	}
	wide := "ignore:\n- &r {paths: [&p x" + strings.Repeat(",*p", 1000) + "]}\n" + strings.Repeat("- *r\n", 1000)
	for _, text := range []string{selfAnchor, aliasBomb(), wide, strings.Repeat("[", 2000) + strings.Repeat("]", 2000)} {
		_, parseErr := ParseYAML("c.yaml", []byte(text))
		for _, err := range []error{parseErr, CheckLimits("c.yaml", []byte(text))} {
			if failure, ok := errors.AsType[*Error](err); !ok || failure.Reason != ReasonLimit || failure.Source.File != "c.yaml" {
				t.Errorf("%.40q: %v", text, err)
			}
		}
	}
	if err := CheckLimits("c.yaml", []byte("a: [\x00")); err != nil {
		t.Errorf("a syntax error is not past a limit: %v", err)
	}
}

func TestReadFile(t *testing.T) {
	if _, err := ReadFile(os.DevNull); !errors.Is(err, errIrregular) {
		t.Errorf("a device: %v", err)
	}
	if _, err := ReadFile(t.TempDir() + "/absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
}
