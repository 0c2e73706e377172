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
		if i%10 == 1 {
			a, b = text(random.IntN(900)), text(random.IntN(900)) // past the library's limit
		} else if i == 0 {
			a, b = text(100_000), text(100_000) // past the bound on cost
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
			t.Fatalf("case %d: the diff holds %d and %d lines, want the %d and %d given", i, len(gotA), len(gotB), len(a), len(b))
		}
	}
}

func TestLinesMarksOnlyWhatChanged(t *testing.T) {
	for name, c := range map[string]struct {
		length, every int
		line, changed func(i int) string
	}{
		"few new lines":  {1100, 545, strconv.Itoa, func(i int) string { return "new" + strconv.Itoa(i) }},
		"many new lines": {50_000, 7, strconv.Itoa, func(i int) string { return "new" + strconv.Itoa(i) }},
		"many changes to lines that occur elsewhere": {
			20_000, 50, func(i int) string { return strconv.Itoa(i % 997) }, func(i int) string { return strconv.Itoa((i + 500) % 997) },
		},
	} {
		var declared, live []string
		want := 0
		for i := range c.length {
			declared, live = append(declared, c.line(i)), append(live, c.line(i))
			if i%c.every == 5 {
				live[i] = c.changed(i)
				want += 2
			}
		}
		if got := len(slices.DeleteFunc(Lines(declared, live), func(l Line) bool { return l.Op == Same })); got != want {
			t.Errorf("%s: %d lines are marked, want %d", name, got, want)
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
		"a string is not escaped":  {`"{\"a\":\t1}"`, `""`, [2][]string{{"\"{\"a\":\t1}\""}, {`""`}}},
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
