package history

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftd/driftd/internal/output/history/database"
	"github.com/driftd/driftd/internal/report"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openStore(t *testing.T, options Options) *Store {
	options.Log = slog.New(slog.DiscardHandler)
	s := Open(options)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func record(s *Store, name string, cause report.Cause, size int) {
	value := fmt.Appendf(nil, "%q", strings.Repeat("x", size))
	e := &Event{Type: Changed, Kind: "Service", Name: name, Cause: cause, Fields: []Field{{After: value}}}
	e.ID, e.Time = s.clock.next()
	s.add(e)
}

// names reads every page, and gives each gap as its reason.
func names(t *testing.T, s *Store, q Query) (all []string) {
	t.Helper()
	for {
		page, err := s.Read(q)
		must(t, err)
		for _, e := range page.Events {
			all = append(all, e.Name+e.Reason)
		}
		if page.Next == "" {
			return all
		}
		q.Cursor = page.Next
	}
}

func inBoth(t *testing.T, test func(t *testing.T, dir string)) {
	t.Run("in memory", func(t *testing.T) { test(t, "") })
	t.Run("in a file", func(t *testing.T) { test(t, t.TempDir()) })
}

func TestPages(t *testing.T) {
	inBoth(t, func(t *testing.T, dir string) {
		s := openStore(t, Options{Dir: dir})
		var middle time.Time
		for i, name := range strings.Fields("a b ab a c") {
			if i == 2 {
				_, middle = s.clock.next()
			}
			record(s, name, report.Edit, 1)
		}
		for want, q := range map[string]Query{
			"a b ab a c": {Limit: 2}, "c a ab b a": {Limit: 2, NewestFirst: true}, "a a": {Limit: 1, Kind: "svc", Name: "a"},
			"ab a c": {Since: middle}, "b a": {Until: middle, NewestFirst: true}, "": {Kind: "sa", Name: "a"},
		} {
			if got := strings.Join(names(t, s, q), " "); got != want {
				t.Errorf("%+v: got %q, want %q", q, got, want)
			}
		}
	})
}

func TestAnEditOutlivesNoise(t *testing.T) {
	const limit = 1 << 20
	inBoth(t, func(t *testing.T, dir string) {
		s := openStore(t, Options{Dir: dir, MaxSize: limit})
		record(s, "precious", report.Edit, 1)
		for i := range 1500 {
			record(s, fmt.Sprint(i), report.Release, 1000)
			record(s, "flaps", report.Edit, 1000)
			if i%30 == 0 {
				s.save()
			}
		}
		kept := names(t, s, Query{})
		gaps := slices.DeleteFunc(slices.Clone(kept), func(name string) bool { return !strings.Contains(name, "dropped") })
		if kept[0] != "precious" || len(gaps) != 2 || len(kept) < 200 {
			t.Errorf("kept %d events from %q, with the gaps %q", len(kept), kept[0], gaps)
		}
		if info, err := os.Stat(filepath.Join(dir, fileName)); err == nil && info.Size() > limit*5/4 {
			t.Errorf("the file has %d bytes", info.Size())
		}
	})
}

func TestOldEventsLeaveAGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const day = 24 * time.Hour
		s := openStore(t, Options{MaxAge: 30 * day})
		for _, name := range strings.Fields("a b c d") {
			record(s, name, report.Edit, 1)
			time.Sleep(20 * day)
			s.save()
			s.save()
		}
		if got := names(t, s, Query{}); !slices.Equal(got, []string{"older events were dropped for their age", "d"}) {
			t.Errorf("got %q", got)
		}
	})
}

func TestAnUnusableFileIsLeftAsItIs(t *testing.T) {
	rewrite := func(change func([]byte) []byte) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			content, err := os.ReadFile(path)
			must(t, err)
			must(t, os.WriteFile(path, change(content), 0o600))
		}
	}
	page := os.Getpagesize()
	for name, c := range map[string]struct {
		spoil func(t *testing.T, path string)
		want  string
	}{
		"other content": {rewrite(func([]byte) []byte { return bytes.Repeat([]byte("text"), page) }), "damaged"},
		"cut short":     {rewrite(func(b []byte) []byte { return b[:5*page] }), "left as it is"},
		"zeroed pages":  {rewrite(func(b []byte) []byte { clear(b[2*page:]); return b }), "damaged"},
		"a spoilt event": {rewrite(func(b []byte) []byte {
			return bytes.ReplaceAll(b, []byte(`"name":"7"`), []byte(`"name"?"7"`))
		}), "is not JSON"},
		"a newer format": {func(t *testing.T, path string) {
			db, err := database.Open(path, func(database.Tx, []string) error { return nil })
			must(t, err)
			must(t, db.Update(func(tx database.Tx) error { tx.Put(metaTable, versionKey, []byte("2")); return nil }))
			must(t, db.Close())
		}, "format version 2"},
		"in use": {func(t *testing.T, path string) { openStore(t, Options{Dir: filepath.Dir(path)}) }, "another process"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				options := Options{Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler)}
				s, path := Open(options), filepath.Join(options.Dir, fileName)
				for i := range 100 {
					record(s, fmt.Sprint(i), report.Edit, 500)
				}
				must(t, s.Close())
				c.spoil(t, path)
				before, err := os.ReadFile(path)
				must(t, err)

				s = openStore(t, options)
				record(s, "new", report.Edit, 1)
				if got, errs := names(t, s, Query{}), s.Errors(); len(got) != 1 || len(errs) != 1 || !strings.Contains(errs[0].Message, c.want) {
					t.Errorf("got %q and %v, want one event and %q", got, errs, c.want)
				}
				if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
					t.Error("the file has changed")
				}
			})
		})
	}
}

type fullDisk struct {
	database.Database
	full bool
}

func (d *fullDisk) Update(write func(database.Tx) error) error {
	if d.full {
		return errors.New(syscall.ENOSPC.Error())
	}
	return d.Database.Update(write)
}

func TestAFullDiskCostsBoundedMemoryAndLeavesAGap(t *testing.T) {
	s := openStore(t, Options{Dir: t.TempDir()})
	disk := &fullDisk{s.db, true}
	s.db = disk
	for i := range 20 {
		record(s, fmt.Sprint(i), report.Edit, 1<<20)
	}
	if shown := names(t, s, Query{}); shown != nil || len(s.Errors()) != 1 || s.unsaved.bytes > maxUnsaved {
		t.Errorf("shows %q, has the errors %v, and holds %d bytes", shown, s.Errors(), s.unsaved.bytes)
	}
	if page, _ := s.Read(Query{}); len(page.Errors) != 1 {
		t.Errorf("a page that lacks events has the errors %v", page.Errors)
	}
	disk.full = false
	s.save()
	if got := names(t, s, Query{}); len(got) != 16 || got[15] != "events could not be saved" || s.Errors() != nil {
		t.Errorf("got %q and %v", got, s.Errors())
	}
}
