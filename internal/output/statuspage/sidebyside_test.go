package statuspage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/report"
)

// draw spells each row as "declared | live", with [brackets] around what is marked.
func draw(s sideBySide) (rows []string) {
	for _, r := range s.Rows {
		var sides [2]string
		for i, c := range []*cell{r.Declared, r.Live} {
			if c == nil {
				continue
			}
			for _, p := range c.Parts {
				if p.Marked {
					sides[i] += "[" + readable(p.Text) + "]"
				} else {
					sides[i] += readable(p.Text)
				}
			}
		}
		rows = append(rows, sides[0]+" | "+sides[1])
	}
	return rows
}

func TestLayOut(t *testing.T) {
	long, short := strings.Repeat("-", 5000), strings.Repeat("-", maxSame)+" … "+strings.Repeat("-", maxSame)
	const ordinary = "\t{\"a\": \"東京\u3000駅 می\u200cروم\"}"
	for name, c := range map[string]struct {
		declared, live string
		want           []string
	}{
		"lines are paired":          {"a\nb1\nc\nd\n", "a\nb2\nd\ne\n", []string{"a | a", "[b1] | [b2]", "c | ", "d | d", " | e"}},
		"a word is marked whole":    {"limit 512Mi\n", "limit 2Gi\n", []string{"limit [512Mi] | limit [2Gi]"}},
		"two places in a long line": {"a" + long + "b\n", "x" + long + "y\n", []string{"[a]" + short + "[b] | [x]" + short + "[y]"}},
		"ordinary text is kept":     {ordinary + " 1", ordinary + " 2", []string{`"` + ordinary + ` [1]" | "` + ordinary + ` [2]"`}},
		"a blank change is spelled": {"a\tb\n", "a\u3000b\n", []string{`a[\t]b | a[\u3000]b`}},
		"so is a hidden joiner":     {"admin\n", "ad\u200cmin\n", []string{`[admin] | [ad\u200cmin]`}},
	} {
		got := layOut(report.Field{Desired: quote(c.declared), Live: quote(c.live)}, false)
		if d := cmp.Diff(c.want, draw(got)); d != "" || got.Cut {
			t.Errorf("%s: cut %t\n%s", name, got.Cut, d)
		}
	}
}

func TestEveryChangeCanBeOpened(t *testing.T) {
	for _, c := range []struct {
		separator string
		changes   int
		cut       bool
	}{{"\n", 20, false}, {"\n", 200, true}, {" ", 100, true}} {
		var declared, live []string
		for i := range 10 * c.changes {
			declared, live = append(declared, fmt.Sprint("line", i)), append(live, fmt.Sprint("line", i))
			if i%10 == 0 {
				live[i] = "changed"
			}
		}
		r := shop()
		f := &r.Objects[3].Fields[0]
		f.Desired, f.Live = quote(strings.Join(declared, c.separator)), quote(strings.Join(live, c.separator))
		page := get(t, options(r), "/")
		if cut := strings.Contains(page, "full=1"); cut != c.cut {
			t.Errorf("%+v: a link to the rest: %t", c, cut)
		} else if cut {
			page = get(t, options(r), "/?object=Service/shop/web&full=1")
		}
		if got := strings.Count(page, "<mark>changed</mark>"); got != c.changes {
			t.Errorf("%+v: %d changes show", c, got)
		}
	}
}

func TestLookAlikesAreNamed(t *testing.T) {
	for _, c := range []struct{ declared, live, want string }{
		{"paypal.com", "p\u0430ypal.com", "\u0430 is U+0430"},
		{"a-b", "a\u2013b", "\u2013 is U+2013"},
		{"caf\u00e9", "cafe\u0301", "\u0301 is U+0301"},
		{"gr\u00fcn1", "gr\u00fcn2", ""},
		{"hello", "здравствуйте", ""},
	} {
		live := layOut(report.Field{Desired: quote(c.declared), Live: quote(c.live)}, false).Rows[0].Live
		if got := strings.Join(live.Codes, ", "); got != c.want {
			t.Errorf("%+q against %+q: got %q, want %q", c.declared, c.live, got, c.want)
		}
	}
}
