package history

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/report"
)

// process is one run of a daemon that judges one ConfigMap.
type process struct {
	*Recorder
	t     *testing.T
	last  *report.Object
	heard []*Event
	log   bytes.Buffer
}

func start(t *testing.T, dir string) *process {
	p := &process{t: t}
	log := slog.New(slog.NewTextHandler(&p.log, nil))
	logging := Logging(log, false)
	p.Recorder = NewRecorder(Open(Options{Dir: dir, Log: log}), "prod", func(e *Event) {
		p.heard = append(p.heard, e)
		logging(e)
	})
	t.Cleanup(p.stop)
	p.Start()
	return p
}

func (p *process) stop() {
	if err := p.store.Close(); err != nil {
		p.t.Error(err)
	}
}

func verdict(state report.State, fields ...report.Field) *report.Object {
	o := &report.Object{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "flags", State: state, Fields: fields}
	if len(fields) > 0 {
		o.Cause = fields[0].Cause
	}
	return o
}

func edit(key, value string) report.Field {
	return report.Field{
		Path: ".data." + key, Change: "modified", Desired: []byte(`"old"`), Live: fmt.Appendf(nil, "%q", value), Manager: "k9s", Cause: report.Edit,
	}
}

func shipped(key string) report.Field {
	f := edit(key, "new")
	f.Manager, f.Cause = "helm", report.Release
	return f
}

// sees gives the recorder the next verdict, with the fields that a write has just brought.
func (p *process) sees(o *report.Object, written ...report.Field) {
	p.Observe(report.Change{Before: p.last, After: o, New: written})
	p.last = o
}

func (p *process) stored() (events []*Event) {
	p.t.Helper()
	if err := p.store.Each(Query{}, func(e *Event) { events = append(events, e) }); err != nil {
		p.t.Fatal(err)
	}
	return events
}

func (p *process) expect(want ...string) {
	p.t.Helper()
	var got []string
	for _, e := range p.stored() {
		words := []string{string(e.Type), string(e.Cause), e.User, string(e.Ending), e.AcceptedBy}
		for _, f := range e.Fields {
			words = append(words, fmt.Sprintf("%s=%s>%s", f.Path[len(".data."):], cellOf(f.Before), cellOf(f.After)), f.User)
			if e.Ending == "" {
				words = append(words, string(f.Ending))
			}
		}
		got = append(got, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	if d := cmp.Diff(want, got); d != "" {
		p.t.Errorf("events (-want +got):\n%s", d)
	}
}

func TestAnEditOpensAndClosesAtItsOwnTimes(t *testing.T) {
	p := start(t, "")
	p.sees(verdict(report.InSync))
	p.sees(verdict(report.Drifted, edit("a", "1")), edit("a", "1"))
	p.sees(verdict(report.Drifted, edit("a", "2"), edit("b", "1")), edit("a", "2"), edit("b", "1"))
	p.sees(verdict(report.Unknown))
	p.sees(verdict(report.Drifted, edit("a", "2"), edit("b", "1")))
	p.sees(verdict(report.Drifted, edit("a", "2"), shipped("image")), shipped("image"))
	p.sees(verdict(report.Drifted, shipped("image")))
	p.sees(verdict(report.InSync))
	p.expect("gap", "opened edit a=old>1", "changed edit a=1>2 b=old>1", "gap", "gap", "changed edit b=old>1 put_back",
		"opened release image=old>new", "closed edit put_back a=old>2", "closed release released image=old>new")
	const want = `level=INFO msg="drift detected" object="ConfigMap shop/flags" state=drifted cause=release path=.data.image`
	if !strings.Contains(p.log.String(), want) {
		t.Errorf("the deployer's field lacks its own cause:\n%s", &p.log)
	}
}

func TestEndings(t *testing.T) {
	tolerating := func(how report.Tolerated) *report.Object {
		o := verdict(report.InSync)
		how.Path = ".data.a"
		o.Tolerated = []report.Tolerated{how}
		return o
	}
	accepted := tolerating(report.Tolerated{Accepted: true, Acceptance: &report.Acceptance{AcceptedBy: "bo"}})
	for want, end := range map[string]report.Change{
		"closed edit put_back":      {After: verdict(report.InSync)},
		"closed edit released":      {After: verdict(report.InSync), Redeclared: true},
		"closed edit deleted":       {Gone: true},
		"closed edit untracked":     {},
		"closed edit ignored":       {After: tolerating(report.Tolerated{Rule: "driftd.yaml:3"})},
		"accepted edit accepted bo": {After: accepted},
	} {
		p := start(t, "")
		p.sees(verdict(report.Drifted, edit("a", "1")))
		end.Before = p.last
		p.Observe(end)
		p.expect("gap", "opened edit a=old>1", want+" a=old>1")
	}
}

func TestAnEditThatItsDeployerOverwritesIsNotIgnored(t *testing.T) {
	p, synced := start(t, ""), verdict(report.InSync)
	synced.Tolerated = []report.Tolerated{{Path: ".data.a", Manager: "argocd-controller"}}
	p.sees(verdict(report.Drifted, edit("a", "1")))
	p.sees(synced)
	p.expect("gap", "opened edit a=old>1", "closed edit put_back a=old>1")
}

func TestARepairIsOneEvenIfItsEffectComesFirst(t *testing.T) {
	p := start(t, "")
	edited := verdict(report.Drifted, edit("a", "1"))
	p.sees(edited)
	done := p.Repairing(edited.ID())
	p.sees(verdict(report.InSync))
	p.ObserveRepair(report.Repair{Object: edited, Result: "repaired", Paths: []string{".data.a"}})
	done()
	p.expect("gap", "opened edit a=old>1", "closed edit repaired a=old>1")
}

func TestALateUserCorrectsOnlyTheLatestEvent(t *testing.T) {
	p := start(t, t.TempDir())
	p.sees(verdict(report.Drifted, edit("a", "1")))
	p.sees(verdict(report.Drifted, edit("a", "2")), edit("a", "2"))
	named := edit("a", "2")
	named.User = "ada"
	p.sees(verdict(report.Drifted, named))
	p.expect("gap", "opened edit a=old>1", "changed edit a=1>2 ada")
	if !strings.Contains(p.log.String(), `msg="drift attributed"`) {
		t.Errorf("the log lacks the user:\n%s", &p.log)
	}
}

func TestAValueThatTurnsOutToBeASecretIsTakenOut(t *testing.T) {
	p := start(t, t.TempDir())
	p.sees(verdict(report.Drifted, edit("a", "hunter2")))
	hidden := edit("a", "(hidden)")
	hidden.Masked, hidden.Manager = true, "driftd-repair"
	p.sees(verdict(report.Drifted, hidden))
	p.sees(verdict(report.InSync))
	p.expect("gap", "opened edit a=(hidden)>(hidden)", "closed edit put_back a=old>(hidden)")
	if got := p.stored()[2].AuthorNames(); got != "k9s" {
		t.Errorf("the edit is put down to %s, which only took it over", got)
	}
}

func TestARestartRepeatsNothingAndLosesNoEnding(t *testing.T) {
	named := edit("a", "<&>")
	named.User = "ada"
	for name, c := range map[string]struct {
		found *report.Object
		want  []string
	}{
		"still there":     {verdict(report.Drifted, edit("a", "<&>")), nil},
		"changed":         {verdict(report.Drifted, edit("a", "2")), []string{"changed edit a=<&>>2"}},
		"put back":        {verdict(report.InSync), []string{"closed edit put_back a=old><&> ada"}},
		"cannot be seen":  {verdict(report.Unknown), nil},
		"is not reported": {nil, []string{"closed edit unseen a=old><&> ada"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			p := start(t, dir)
			p.sees(verdict(report.Drifted, named))
			p.stop()
			p = start(t, dir)
			p.sees(c.found)
			p.Settle(&report.Report{})
			p.expect(append([]string{"gap", "opened edit a=old><&> ada", "gap"}, c.want...)...)
		})
	}
}

func TestAnUnreadManifestEndsNothing(t *testing.T) {
	dir := t.TempDir()
	p := start(t, dir)
	p.sees(verdict(report.Drifted, edit("a", "1")))
	p.stop()
	p = start(t, dir)
	if p.Settle(&report.Report{Errors: []report.Error{{Source: "flags.yaml:3"}}}) {
		t.Error("settled")
	}
	p.expect("gap", "opened edit a=old>1", "gap")
}

func TestAFloodIsNotLogged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(t, "")
		for i := range 3 * logBurst {
			f := edit("a", fmt.Sprint(i))
			p.sees(verdict(report.Drifted, f), f)
		}
		if log := p.log.String(); strings.Count(log, "\n") != logBurst+1 || strings.Count(log, "too much drift") != 1 {
			t.Errorf("%d lines", strings.Count(log, "\n"))
		}
	})
}

func TestTheLedgerHasARowForEachEdit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(t, "")
		p.sees(verdict(report.InSync))
		accepted := verdict(report.InSync)
		accepted.Tolerated = []report.Tolerated{{Path: ".data.a", Accepted: true, Acceptance: &report.Acceptance{AcceptedBy: "@bo"}}}
		missing := verdict(report.Missing)
		missing.User = "cy"
		for _, o := range []*report.Object{
			verdict(report.Drifted, edit("a", " =1+1")), verdict(report.Drifted, edit("a", "\x1b[2J")), accepted,
			verdict(report.Drifted, shipped("image")), missing,
		} {
			time.Sleep(time.Minute)
			p.sees(o, o.Fields...)
		}
		rows := p.csv(Query{})
		var got []string
		for _, row := range rows {
			got = append(got, strings.Join([]string{row[2], row[3], row[12], row[13], row[14], row[17], row[18]}, "|"))
		}
		want := []string{
			"seconds|type|before|after|user|ending|acceptedBy", "|gap|||||", "60|edit|old|' =1+1||changed_again|",
			`60|edit|' =1+1|"\x1b[2J"||accepted|'@bo`, "|edit|||cy||",
		}
		if d := cmp.Diff(want, got); d != "" {
			t.Errorf("rows (-want +got):\n%s", d)
		}
	})
}

func TestARestartKeepsTheUserThroughLaterVerdicts(t *testing.T) {
	dir, named, unseen := t.TempDir(), edit("a", "1"), edit("a", "1")
	named.User, unseen.Cause = "ada", report.Unclear
	p := start(t, dir)
	p.sees(verdict(report.Drifted, named))
	p.stop()
	p = start(t, dir)
	p.sees(verdict(report.Drifted, unseen), unseen)
	p.sees(verdict(report.Drifted, unseen))
	p.sees(verdict(report.Drifted, unseen, edit("b", "1")), edit("b", "1"))
	p.sees(verdict(report.Drifted, unseen))
	p.sees(verdict(report.InSync))
	p.expect("gap", "opened edit a=old>1 ada", "gap", "changed edit b=old>1", "changed edit b=old>1 put_back",
		"closed edit put_back a=old>1 ada")
}

func TestADeletionIsNotPutDownToAnEarlierEditor(t *testing.T) {
	p, missing := start(t, ""), verdict(report.Missing)
	missing.User = "cy"
	p.sees(verdict(report.Drifted, edit("a", "1")))
	p.sees(missing)
	if got := p.stored()[2].AuthorNames(); got != "cy" {
		t.Errorf("deleted by %s", got)
	}
}

func TestARangeHasTheGapsAndEditsThatSpanIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, began := t.TempDir(), time.Now()
		p := start(t, dir)
		p.sees(verdict(report.Drifted, edit("a", "1")))
		time.Sleep(time.Hour)
		p.sees(verdict(report.Unknown))
		time.Sleep(time.Hour)
		p.stop()
		time.Sleep(time.Hour)
		p = start(t, dir)
		p.sees(verdict(report.Drifted, edit("a", "1")))
		for hour, want := range map[int]struct{ gaps, rows string }{
			-1: {"history begins here", "gap"},
			0:  {"", "edit"},
			1:  {"could not judge", "edit gap"},
			2:  {"was not running", "edit gap"},
			3:  {"", "edit"},
		} {
			start := began.Add(time.Duration(hour) * time.Hour)
			q := Query{Since: start.Add(time.Minute), Until: start.Add(2 * time.Minute), Limit: 1}
			for _, q.NewestFirst = range []bool{true, false} {
				if got := strings.Join(names(t, p.store, q), "; "); !strings.Contains(got, want.gaps) || want.gaps == "" && got != "" {
					t.Errorf("hour %d has the gaps %q, want %q", hour, got, want.gaps)
				}
			}
			var rows []string
			for _, row := range p.csv(q)[1:] {
				rows = append(rows, row[3])
			}
			if got := strings.Join(rows, " "); got != want.rows {
				t.Errorf("hour %d has the rows %q, want %q", hour, got, want.rows)
			}
		}
	})
}

func TestATimeThatHistoryPrintsCanBePasted(t *testing.T) {
	for _, text := range []string{"2026-01-05 09:30:00 UTC", "2026-01-05 09:30"} {
		if got, err := ParseTime(text, time.Now()); err != nil || !got.Equal(time.Date(2026, 1, 5, 9, 30, 0, 0, time.UTC)) {
			t.Errorf("%s is read as %v, %v", text, got, err)
		}
	}
}

func TestAReleaseThatUndoesAnEditIsOneEvent(t *testing.T) {
	writing := func(key string) *report.Write {
		return &report.Write{Object: verdict(report.InSync, shipped(key)), Action: report.Updated}
	}
	for want, next := range map[int]report.Change{1: {Redeclared: true}, 2: {}} {
		p, underWay := start(t, ""), verdict(report.Drifted, shipped("image"))
		p.sees(verdict(report.Drifted, edit("a", "1")))
		p.Observe(report.Change{Before: p.last, After: underWay, New: underWay.Fields, Write: writing("a"), Revision: "1"})
		next.Before, next.After, next.Write, next.Revision = underWay, verdict(report.InSync), writing("image"), "2"
		p.Observe(next)
		releases := slices.DeleteFunc(p.stored(), func(e *Event) bool { return e.Type != Release })
		if len(releases) != want || len(releases[0].Fields) != 3-want || releases[want-1].Revision != "2" {
			t.Errorf("with a new manifest %t, there are %d releases, and the first is %+v", next.Redeclared, len(releases), releases[0])
		}
	}
}

func (p *process) csv(q Query) [][]string {
	var out bytes.Buffer
	table, wider := NewCSVWriter(&out, q)
	must(p.t, p.store.Each(wider, func(e *Event) { must(p.t, table.Add(e)) }))
	must(p.t, table.Close())
	rows, err := csv.NewReader(&out).ReadAll()
	must(p.t, err)
	return rows
}

// lineCounter is a writer.
type lineCounter int

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

func TestTheCSVHoldsOneBatchAndWhatIsOpen(t *testing.T) {
	const edits = 5_000
	var lines lineCounter
	table, _ := NewCSVWriter(&lines, Query{})
	large := strings.Repeat("x", 10<<10) // it counts toward the batch, and is in no cell
	add := func(name string, ending Ending) {
		must(t, table.Add(&Event{
			Time: time.Now(), Type: Changed, Name: name, State: report.Drifted, Cause: report.Edit, Reason: large, Ending: ending,
			Fields: []Field{{Path: ".data.a", Ending: ending}},
		}))
	}
	add("stands for ever", "")
	for i := range edits {
		add(fmt.Sprint(i), "")
		add(fmt.Sprint(i), PutBack)
		if len(table.open) != 1 || len(table.batch) > maxBatch/len(large) {
			t.Fatalf("after %d edits it holds %d objects and %d finished rows", i, len(table.open), len(table.batch))
		}
	}
	must(t, table.Close())
	if lines != edits+2 {
		t.Errorf("it wrote %d lines", lines)
	}
}

func TestARepairMayBeginBeforeItsDriftIsRecorded(t *testing.T) {
	p, drifted := start(t, ""), verdict(report.Drifted, edit("a", "1"))
	done := p.Repairing(drifted.ID())
	p.sees(drifted)
	p.sees(verdict(report.InSync))
	p.ObserveRepair(report.Repair{Object: drifted, Result: "repaired", Paths: []string{".data.a"}})
	done()
	p.expect("gap", "opened edit a=old>1", "closed edit repaired a=old>1")
}
