package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

const holdOff = 30 * time.Second

// endpoint is a webhook, and also the cursors that replicas share.
type endpoint struct {
	mu       sync.Mutex
	status   int
	attempts int
	taken    []string
	cursor   time.Time
}

func (e *endpoint) RoundTrip(r *http.Request) (*http.Response, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.attempts++
	response := httptest.NewRecorder()
	if e.status != 0 {
		response.Header().Set("Retry-After", "600")
		http.Error(response, "cannot POST "+r.URL.Path, e.status)
		return response.Result(), nil
	}
	var event struct {
		Data struct {
			Type, Name   string
			Began, Ended int
		}
	}
	err := json.NewDecoder(r.Body).Decode(&event)
	if event.Data.Name == "" {
		event.Data.Name = fmt.Sprint(event.Data.Began, "/", event.Data.Ended)
	}
	e.taken = append(e.taken, event.Data.Type+" "+event.Data.Name)
	return response.Result(), err
}

func (e *endpoint) answer(status int) (attempts int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.status = status
	return e.attempts
}

func (e *endpoint) Cursor(context.Context, string) time.Time { return e.cursor }
func (e *endpoint) SetCursor(_ string, t time.Time)          { e.cursor = t }
func (e *endpoint) CountNotification(string, bool)           {}

func (e *endpoint) SetFailing(string, bool) {}

// expect lets some time pass, and checks what has arrived since the last call.
func (e *endpoint) expect(t *testing.T, wait time.Duration, want ...string) {
	t.Helper()
	time.Sleep(wait)
	e.mu.Lock()
	defer e.mu.Unlock()
	if d := cmp.Diff(want, e.taken); d != "" {
		t.Errorf("messages (-want +got):\n%s", d)
	}
	e.taken = nil
}

type process struct {
	*Notifier
	stop func()
}

// start runs a daemon that finds these objects. It shares no cursor if it has a folder.
func start(t *testing.T, e *endpoint, dir string, found ...*report.Object) *process {
	file, log := filepath.Join(t.TempDir(), "url"), slog.New(slog.DiscardHandler)
	must(t, os.WriteFile(file, []byte("https://hooks.example/a-secret\n"), 0o600))
	receivers, err := ParseReceivers([]string{"webhook=" + file})
	must(t, err)
	receivers[0].client = &http.Client{Transport: e}
	p, store := &process{}, history.Open(history.Options{Dir: dir, Log: log})
	options := Options{
		Receivers: receivers, After: holdOff, Store: store, Metrics: e, Log: log, Undo: func(object.ID) string { return "" },
		Recorder: history.NewRecorder(store, "prod", func(event *history.Event) { p.Observe(event) }),
	}
	if dir == "" {
		options.Shared = e
	}
	p.Notifier = New(options)
	for _, o := range found {
		p.Recorder.Observe(report.Change{After: o})
	}
	p.Recorder.Settle(&report.Report{})
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { p.Lead(ctx) })
	p.stop = func() {
		cancel()
		running.Wait()
		must(t, store.Close())
	}
	t.Cleanup(p.stop)
	return p
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func clean(name string) *report.Object {
	return &report.Object{APIVersion: "v1", Kind: "ConfigMap", Name: name, State: report.InSync}
}

func drifted(name string, cause report.Cause) *report.Object {
	o := clean(name)
	o.State, o.Cause, o.Since = report.Drifted, cause, time.Now()
	o.Fields = []report.Field{{Path: ".data.a", Live: []byte("1"), Cause: cause}}
	return o
}

func (p *process) edit(name string) *report.Object {
	o := drifted(name, report.Edit)
	p.Recorder.Observe(report.Change{Before: clean(name), After: o})
	return o
}

func (p *process) putBack(name string) {
	p.Recorder.Observe(report.Change{Before: drifted(name, report.Edit), After: clean(name)})
}

func TestOnlyAnEditThatStandsIsTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := &endpoint{}
		p := start(t, e, "", drifted("old", report.Edit), drifted("older", report.Unclear))
		e.expect(t, time.Minute, "digest 2/0")
		p.edit("brief")
		p.edit("lasting")
		p.Recorder.Observe(report.Change{Before: clean("shipped"), After: drifted("shipped", report.Release)})
		e.expect(t, holdOff-time.Second)
		p.putBack("brief")
		e.expect(t, time.Hour, "opened lasting")
		p.putBack("lasting")
		p.putBack("shipped")
		e.expect(t, time.Hour, "closed lasting")

		handMade := clean("hand-made")
		handMade.Cause = report.Edit
		p.Recorder.Observe(report.Change{Write: &report.Write{Object: handMade, Action: report.Updated}})
		e.expect(t, time.Hour, "changed hand-made")
	})
}

func TestAFurtherEditOfADriftedObjectIsTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := &endpoint{}
		p := start(t, e, "")
		last := p.edit("web")
		sees := func(state report.State, written string, paths ...string) {
			o := clean("web")
			o.State, o.Cause = state, report.Edit
			for _, path := range paths {
				o.Fields = append(o.Fields, report.Field{Path: ".data." + path, Cause: report.Edit})
			}
			p.Recorder.Observe(report.Change{Before: last, After: o, New: []report.Field{{Path: ".data." + written}}})
			last = o
		}
		sees(report.Drifted, "b", "a", "b")
		e.expect(t, time.Hour, "opened web")
		sees(report.Drifted, "a", "a", "b")
		sees(report.Drifted, "brief", "a", "b", "brief")
		time.Sleep(holdOff - time.Second)
		sees(report.Drifted, "", "a", "b")
		e.expect(t, time.Hour)
		sees(report.Drifted, "c", "a", "b", "c")
		e.expect(t, time.Hour, "changed web")
		sees(report.Missing, "")
		e.expect(t, time.Hour, "changed web")
		sees(report.InSync, "")
		e.expect(t, time.Hour, "closed web")
	})
}

func TestARestartRepeatsNothingAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, dir := &endpoint{}, t.TempDir()
		p := start(t, e, dir)
		told := p.edit("told")
		p.edit("fixed")
		e.expect(t, time.Minute, "opened told", "opened fixed")
		waiting := p.edit("waiting")
		p.stop()
		time.Sleep(time.Hour)
		start(t, e, dir, told, waiting, clean("fixed"))
		e.expect(t, time.Hour, "opened waiting", "closed fixed")
	})
}

func TestANewPodRepeatsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := &endpoint{}
		p := start(t, e, "")
		told := p.edit("told")
		e.expect(t, time.Minute, "opened told")
		waiting := p.edit("waiting")
		p.stop()
		start(t, e, "", told, waiting)
		e.expect(t, time.Hour, "opened waiting")
	})
}

func TestAStormGivesAFewMessages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := &endpoint{}
		p := start(t, e, "")
		time.Sleep(time.Minute)
		for i := range 1000 {
			p.edit(fmt.Sprint(i))
			time.Sleep(21 * time.Millisecond)
		}
		e.expect(t, time.Hour, "digest 48/0", "digest 952/0")
	})
}

func TestAnOutageLosesNothingAndObeysRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := &endpoint{status: http.StatusTooManyRequests}
		p := start(t, e, "")
		for i := range 10 {
			p.edit(fmt.Sprint(i))
			time.Sleep(time.Minute)
			p.putBack(fmt.Sprint(i))
		}
		if errs := p.Errors(); len(errs) != 1 || !strings.Contains(errs[0].Message, "429") || strings.Contains(errs[0].Message, "a-secret") {
			t.Errorf("the errors are %v", errs)
		}
		if attempts := e.answer(0); attempts != 1 {
			t.Errorf("%d attempts within Retry-After", attempts)
		}
		e.expect(t, time.Hour, "opened 0", "digest 9/10")
		if errs := p.Errors(); errs != nil {
			t.Errorf("the errors are still %v", errs)
		}
	})
}

func TestAMessageThatIsRefusedForGoodBlocksNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := &endpoint{status: http.StatusBadRequest}
		p := start(t, e, "")
		p.edit("refused")
		time.Sleep(time.Minute)
		e.answer(0)
		p.edit("next")
		e.expect(t, time.Minute, "opened next")
	})
}

func TestSlackTakesEveryTextAsText(t *testing.T) {
	hostile := "<!channel> ``` <https://a.example|b> " + strings.Repeat("&", 4000)
	value, err := json.Marshal(strings.Repeat(hostile+"\n", 30))
	must(t, err)
	e := &history.Event{Type: history.Opened, Cause: report.Edit, Kind: "Role", Name: hostile, Application: hostile}
	for range 30 {
		e.Fields = append(e.Fields, history.Field{Path: hostile, After: value, Author: report.Author{User: hostile}})
	}
	accepted := &history.Event{Type: history.Accepted, Reason: hostile + " by " + hostile}
	for _, m := range []message{{event: e, undo: hostile}, {event: accepted}, {digest: &digest{Events: []*history.Event{e}}}} {
		m.cluster = hostile
		body, err := slackPayload(m)
		must(t, err)
		var payload slackMessage
		must(t, json.Unmarshal(body, &payload))
		for _, block := range payload.Blocks {
			text := block.Text.Text
			fences := strings.Count(text, "```")
			if utf8.RuneCountInString(text) > 3000 || strings.ContainsAny(text, "<>") || fences != 0 && fences != 2 {
				t.Errorf("a block of %d characters: %.200s", utf8.RuneCountInString(text), text)
			}
		}
	}
}

func TestSlackHeadline(t *testing.T) {
	e := &history.Event{Type: history.Opened, Cause: report.Edit, State: report.Undeclared, Author: report.Author{User: "*ada*"}}
	if got, want := slackHeadline(e), "*made by hand* by `*ada*`"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNoErrorHoldsTheURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", r.URL.Path+"/moved")
		w.WriteHeader(http.StatusFound)
		_, _ = io.WriteString(w, r.URL.Path)
	}))
	file := filepath.Join(t.TempDir(), "url")
	must(t, os.WriteFile(file, []byte(server.URL+"/a-secret"), 0o600))
	receivers, err := ParseReceivers([]string{"slack=" + file})
	must(t, err)
	redirected := receivers[0].Test(t.Context(), "prod")
	server.Close()
	_, misused := ParseReceivers([]string{"slack=https://hooks.example/a-secret"})
	for want, err := range map[string]error{"302": redirected, "refused": receivers[0].Test(t.Context(), "prod"), "slack=FILE": misused} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "a-secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
