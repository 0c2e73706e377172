package audit

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unique"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// epoch is where synctest's clock starts.
var epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func at(second float64) time.Time { return epoch.Add(time.Duration(second * float64(time.Second))) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// line is an event on the ConfigMap shop/flags. Each change is an old and a new piece of its text.
func line(second float64, user, verb string, changes ...string) string {
	code, stamp := 200, at(second).Format(time.RFC3339Nano)
	if verb == "create" {
		code = 201
	}
	return strings.NewReplacer(changes...).Replace(fmt.Sprintf(`{"kind":"Event","stage":"ResponseComplete","verb":%q,`+
		`"requestURI":"/api/v1/namespaces/shop/configmaps/flags?fieldManager=k9s","user":{"username":%q},`+
		`"objectRef":{"resource":"configmaps","namespace":"shop","name":"flags"},"responseStatus":{"code":%d},`+
		`"requestReceivedTimestamp":%[4]q,"stageTimestamp":%[4]q}`+"\n", verb, user, code, stamp))
}

var (
	created = line(0, "ci", "create", "k9s", "helm")
	final   = []string{`"code"`, `"status":"Success","code"`}
	flags   = object.ID{Kind: "ConfigMap", Namespace: "shop", Name: "flags"}
)

func logs(stdin string, paths ...string) Logs {
	return Logs{Paths: paths, Stdin: strings.NewReader(stdin), Resources: func(schema.GroupKind) string { return "configmaps" }}
}

// live was made at the epoch, and k9s last wrote its keys in the given second.
func live(second float64, keys ...string) *object.Live {
	owned := `{"f:data":{"f:` + strings.Join(keys, `":{},"f:`) + `":{}}}`
	return &object.Live{
		UID: "1", ResourceVersion: fmt.Sprint(second), Body: []byte(`{"metadata":{"creationTimestamp":"2000-01-01T00:00:00Z"}}`),
		Managers: []object.Manager{{Name: "k9s", Unix: at(second).Unix(), Fields: unique.Make(owned)}},
	}
}

func TestTheFormatsOfALog(t *testing.T) {
	two := line(1, "ada", "patch") + line(2, "bo", "patch")
	list := `{"kind":"EventList","items":[` + strings.Replace(strings.TrimSpace(two), "\n", ",", 1) + "]}"
	var indented, zipped bytes.Buffer
	must(t, json.Indent(&indented, []byte(list), "", "  "))
	zipper := gzip.NewWriter(&zipped)
	_, err := zipper.Write([]byte(two))
	must(t, err)
	must(t, zipper.Close())
	padding := `"requestObject":{"data":"` + strings.Repeat("x", 2*maxLine) + `"},"verb"`
	for name, c := range map[string]struct{ log, want string }{
		"lines":               {"\n" + strings.TrimSpace(two), "2 0"},
		"gzip":                {zipped.String(), "2 0"},
		"lists":               {list + "\r\n" + list, "4 0"},
		"indented lists":      {indented.String() + "\n" + two + "junk\n", fmt.Sprint("4 ", strings.Count(indented.String(), "\n")+4)},
		"a long list":         {strings.ReplaceAll(list, `"verb"`, padding) + "\n" + two, "4 0"},
		"a long line":         {line(1, "ada", "patch", `"verb"`, padding) + two, "3 0"},
		"a line that was cut": {two + `{"kind":"Event","user":` + "\n" + two, "4 3"},
		"long junk":           {strings.Repeat("x", 3*maxLine) + "\n" + two + "{}\n", "2 1"},
	} {
		writes := 0
		in := reader{visit: func(request) { writes++ }}
		must(t, in.read(strings.NewReader(c.log)))
		if got := fmt.Sprint(writes, in.firstUnreadable); got != c.want {
			t.Errorf("%s: the writes and the first bad line are %s, want %s", name, got, c.want)
		}
	}
}

func TestWhoTheLogNames(t *testing.T) {
	ada, one, two := line(5, "ada", "patch"), live(9, "a"), live(9, "a", "b")
	bo := func(changes ...string) string { return line(9.5, "bo", "patch", changes...) }
	for name, c := range map[string]struct {
		log  string
		live *object.Live
		want string
	}{
		"the only writer":                    {created + bo(), two, "bo"},
		"an impersonator":                    {created + bo(`"user"`, `"impersonatedUser":{"username":"cy"},"user"`), two, "bo as cy"},
		"either may have set the field":      {created + ada + bo(), two, ""},
		"the last to write a sole field":     {created + ada + bo(), one, "bo"},
		"two in one second":                  {created + line(9.1, "ada", "patch") + bo(), one, ""},
		"a later write that changed nothing": {created + bo() + line(20, "ada", "patch"), two, "bo"},
		"another tool":                       {created + line(9.1, "ada", "patch", "k9s", "lens") + bo(), two, "bo"},
		"a dry run and a refusal":            {created + line(9, "ada", "patch", "?", "?dryRun=All&") + line(9, "cy", "patch", "200", "403") + bo(), two, "bo"},
		"the log begins too late":            {bo(), two, ""},
		"unless there is one field":          {bo(), one, "bo"},
		"the log ends too early":             {created + ada, one, ""},
		"newest first":                       {bo() + created, two, "bo"},
		"a deletion":                         {created + line(3, "ada", "delete"), nil, "ada"},
		"a deletion after its dry run":       {line(3, "ada", "delete", final...) + line(4, "bo", "delete", final...), nil, "bo"},
		"two deletions that waited":          {line(3, "ada", "delete") + line(4, "bo", "delete"), nil, ""},
		"made again since":                   {line(-3, "ada", "delete") + created, nil, ""},
		"a collection was deleted since":     {line(3, "ada", "delete") + line(4, "bo", "deletecollection", `,"name":"flags"`, ""), nil, ""},
	} {
		o := &report.Object{APIVersion: "v1", Kind: flags.Kind, Namespace: flags.Namespace, Name: flags.Name, State: report.Missing}
		if c.live != nil {
			o.State, o.Fields = report.Drifted, []report.Field{{Path: ".data.a", Manager: "k9s"}}
		}
		past, r := &Past{}, &report.Report{Objects: []*report.Object{o}}
		past.Observe(report.Change{After: o, Live: c.live})
		must(t, past.Name(t.Context(), logs(c.log, Stdin), attribution.Users{}, r))
		got := r.Objects[0].User
		for _, f := range r.Objects[0].Fields {
			got = strings.TrimPrefix(f.Impersonator+" as "+f.User, " as ")
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAFileThatIsNoLogIsAnError(t *testing.T) {
	err := new(Past).Name(t.Context(), logs("password: hunter2\n", Stdin), attribution.Users{}, &report.Report{})
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestATruncatedGzipLogCountsAsFarAsItGoes(t *testing.T) {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err := zipper.Write([]byte(created + line(1, "ada", "delete", final...) + `{"kind":"Ev`))
	must(t, err)
	must(t, zipper.Flush()) // and no Close, which would end the stream

	missing := &report.Object{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "flags", State: report.Missing}
	r := &report.Report{Objects: []*report.Object{missing}}
	must(t, new(Past).Name(t.Context(), logs(zipped.String(), Stdin), attribution.Users{}, r))
	want := "[the audit log - is cut short, so only its first 2 events counted: gzip: unexpected EOF]"
	if r.Objects[0].User != "ada" || fmt.Sprint(r.Notes) != want {
		t.Errorf("got the user %q and the notes %q", r.Objects[0].User, r.Notes)
	}
	if new(Past).Name(t.Context(), logs(zipped.String()[:12], Stdin), attribution.Users{}, r) == nil {
		t.Error("a log that ends before its first event is no error")
	}
}

// following has a Follower read a file, and keeps all that it tells of each write.
type following struct {
	*Follower
	t    *testing.T
	path string
	mu   sync.Mutex
	told map[string][]string
}

func follow(t *testing.T) *following {
	f := &following{t: t, path: filepath.Join(t.TempDir(), "audit.log"), told: map[string][]string{}}
	f.append(created)
	f.Follower = NewFollower(logs("", f.path), slog.New(slog.DiscardHandler))
	go f.Run(t.Context())
	return f
}

func (f *following) append(text string) {
	file, err := os.OpenFile(f.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(f.t, err)
	_, err = file.WriteString(text)
	must(f.t, err)
	must(f.t, file.Close())
}

// watch shows it, at the given second, a write of k9s that follows one at an earlier second.
func (f *following) watch(earlier, second float64) {
	time.Sleep(time.Until(at(second)))
	f.Watched(flags, live(earlier, "a"), live(second, "a"), func(u User) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.told[fmt.Sprint(second)] = append(f.told[fmt.Sprint(second)], u.Name)
	})
}

func (f *following) expect(want string) {
	f.t.Helper()
	time.Sleep(5 * time.Second)
	f.mu.Lock()
	defer f.mu.Unlock()
	if got := fmt.Sprint(f.told); got != want {
		f.t.Errorf("told %s, want %s", got, want)
	}
}

func TestFollowingThroughRotation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := follow(t)
		f.watch(0, 10)
		first := line(10, "ada", "patch")
		f.append(first[:50])
		f.watch(10, 20)
		f.append(first[50:])
		must(t, os.Rename(f.path, f.path+".1"))
		f.append(line(20, "bo", "patch") + "junk\n" + created)
		f.watch(20, 30)
		must(t, os.Truncate(f.path, 0))
		time.Sleep(5 * time.Minute) // as late as a cloud's log
		f.append(line(30, "cy", "patch"))
		f.expect("map[10:[ada] 20:[bo] 30:[cy]]")
		var r report.Report
		f.Annotate(&r)
		if len(r.Errors) > 0 || len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "audit.log:2") {
			t.Errorf("the errors are %v, and the notes %q", r.Errors, r.Notes)
		}
	})
}

func TestALogThatIsBehindNamesNobodyInPlaceOfAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := follow(t)
		f.watch(0, 10.1)
		f.watch(10.1, 10.2)
		f.append(line(10.2, "bo", "patch"))
		f.expect("map[]")
		f.append(line(10.1, "ada", "patch"))
		f.expect("map[]")
	})
}

func TestAControllersWriteThroughStatusHidesNoUser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		atRevision := func(revision int) *object.Live {
			l, owned := live(10, "a"), `{"f:metadata":{"f:annotations":{"f:revision":{}}}}`
			l.ResourceVersion, l.Body = fmt.Sprint("r", revision), fmt.Appendf(nil, `{"metadata":{"annotations":{"revision":"%d"}}}`, revision)
			l.Managers = append(l.Managers, object.Manager{Name: "controller", Subresource: "status", Fields: unique.Make(owned)})
			return l
		}
		f := follow(t)
		f.watch(0, 10)
		f.Watched(flags, atRevision(1), atRevision(2), func(u User) { t.Errorf("the controller's write is put down to %s", u.Name) })
		f.append(line(10, "ada", "patch"))
		f.expect("map[10:[ada]]")
	})
}

func TestOnlyAScalingFitsANewEntryOfTheScale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, scaled := follow(t), live(0, "a")
		scaled.Managers = append(scaled.Managers, object.Manager{Name: "kubectl", Subresource: "scale", Fields: unique.Make("{}")})
		time.Sleep(10 * time.Second)
		f.Watched(flags, live(0, "a"), scaled, func(u User) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.told["scaled"] = append(f.told["scaled"], u.Name)
		})
		f.append(line(5, "ada", "patch") + line(10, "bo", "patch", `"resource"`, `"subresource":"scale","resource"`))
		f.expect("map[scaled:[bo]]")
	})
}

func BenchmarkRead(b *testing.B) {
	log := strings.Repeat(line(1, "ada", "patch")+line(1, "bo", "get"), 5000)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		in := reader{visit: func(request) {}}
		must(b, in.read(strings.NewReader(log)))
	}
}
