package diff

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLinesKeepsBothSides(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(n int) (lines []string) {
		for range n {
			lines = append(lines, strconv.Itoa(random.IntN(4)))
		}
		return lines
	}
	for i := range 500 {
		a, b := text(random.IntN(12)), text(random.IntN(12))
		if i == 0 {
			a, b = text(2000), text(2000) // past maxCells
		}
		var gotA, gotB []string
		for _, line := range Lines(a, b) {
			if line.Op != Live {
				gotA = append(gotA, line.Text)
			}
			if line.Op != Declared {
				gotB = append(gotB, line.Text)
			}
		}
		if !slices.Equal(a, gotA) || !slices.Equal(b, gotB) {
			t.Fatalf("Lines(%v, %v) holds %v and %v", a, b, gotA, gotB)
		}
	}
}

func TestShorten(t *testing.T) {
	got := Shorten(Lines(strings.Fields("a b c d e f g h"), strings.Fields("a b X d e f g h i")), 1)
	want := []Line{{Gap, ""}, {Same, "b"}, {Declared, "c"}, {Live, "X"}, {Same, "d"}, {Gap, ""}, {Same, "h"}, {Live, "i"}}
	if d := cmp.Diff(want, got); d != "" {
		t.Error(d)
	}
}

func TestValues(t *testing.T) {
	long := strings.Repeat("x", 70)
	for name, c := range map[string]struct {
		declared, live string
		want           [2][]string
	}{
		"a string is not a number": {`"80"`, `80`, [2][]string{{`"80"`}, {`80`}}},
		"absent":                   {``, `{"a":"\u003c\\u003c"}`, [2][]string{nil, {`{"a":"<\\u003c"}`}}},
		"only the last newline":    {`"a\n"`, `"a"`, [2][]string{{"a"}, {"a", noNewline}}},
		"one side is large":        {`["a"]`, `["a","` + long + `"]`, [2][]string{{"- a"}, {"- a", "- " + long}}},
	} {
		var got [2][]string
		got[0], got[1] = Values(json.RawMessage(c.declared), json.RawMessage(c.live))
		if d := cmp.Diff(c.want, got); d != "" {
			t.Errorf("%s:\n%s", name, d)
		}
	}
}
