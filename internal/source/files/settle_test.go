package files

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fsnotify/fsnotify"
)

// simulation is a watch of real files with the default timing. Its clock and its events are
// the test's own, so the test can tell that nothing was published however busy the machine is.
type simulation struct {
	watch
	dir    string
	events chan fsnotify.Event
}

// simulate starts with a.yaml, which has a and b, and z.yaml, in a checkout.
func simulate(t *testing.T, test func(simulation)) {
	synctest.Test(t, func(t *testing.T) {
		s := simulation{dir: resolved(t.TempDir()), events: make(chan fsnotify.Event)}
		write(t, s.dir+"/.git/HEAD", strings.Repeat("1", 40))
		write(t, s.dir+"/a.yaml", configMaps("a", "b"))
		write(t, s.dir+"/z.yaml", configMaps("z"))
		s.watch = startWatch(t, s.dir, defaultTiming(), &notifier{events: s.events})
		s.after(time.Second, "a b z")
		test(s)
	})
}

func (s simulation) write(name, text string) {
	write(s.T, filepath.Join(s.dir, name), text)
	s.events <- fsnotify.Event{Name: filepath.Join(s.dir, name)}
	synctest.Wait()
}

// after lets time pass, and requires that exactly these snapshots were published meanwhile.
func (s simulation) after(d time.Duration, want ...string) {
	s.Helper()
	time.Sleep(d)
	synctest.Wait()
	var got []string
	for len(s.snapshots) > 0 {
		got = append(got, summary(<-s.snapshots))
	}
	if !slices.Equal(got, want) {
		s.Fatalf("after %s, got %q, want %q", d, got, want)
	}
}

func TestWatchPublishesOnlyWhatIsNew(t *testing.T) {
	simulate(t, func(s simulation) {
		s.write("a.yaml", configMaps("a", "b"))
		s.write("notes.txt", "no manifest")
		s.after(time.Minute)
		s.write("a.yaml", configMaps("a", "c"))
		s.after(300*time.Millisecond, "a c z")
	})
}

func TestWatchWaitsForAHalfWrittenFile(t *testing.T) {
	simulate(t, func(s simulation) {
		for _, part := range []string{"", configMaps("a"), configMaps("a", "b") + "---\napiVer"} {
			s.write("a.yaml", part)
			s.after(900 * time.Millisecond)
		}
		s.write("a.yaml", configMaps("a", "b", "c"))
		s.after(time.Second, "a b c z")
		s.write("a.yaml", configMaps("a", "b", "c")+"---\n[")
		s.after(2*time.Second, "a(stale) b(stale) c(stale) z !ManifestSyntax")
	})
}

func TestWatchBelievesAnEmptyFileInTheEnd(t *testing.T) {
	simulate(t, func(s simulation) {
		s.write("a.yaml", "")
		s.after(9 * time.Second)
		s.after(2*time.Second, "z")
	})
}

func TestWatchTakesACheckoutWhole(t *testing.T) {
	simulate(t, func(s simulation) {
		s.write(".git/index.lock", "")
		s.write("c.yaml", configMaps("c"))
		s.after(20 * time.Second)
		s.write("d.yaml", configMaps("d"))
		s.write(".git/HEAD", strings.Repeat("2", 40))
		must(s.T, os.Remove(s.dir+"/.git/index.lock"))
		if got := s.next("a b c d z").Revision; got != strings.Repeat("2", 40) {
			s.Errorf("revision %q", got)
		}
	})
}

func TestWatchTakesABurstWhole(t *testing.T) {
	simulate(t, func(s simulation) {
		for i := range 50 {
			s.write(fmt.Sprintf("c%02d.yaml", i), configMaps("c"))
			s.after(150 * time.Millisecond)
		}
		s.after(time.Second, "a b"+strings.Repeat(" c", 50)+" z")
	})
}

func TestWatchDoesNotStarve(t *testing.T) {
	simulate(t, func(s simulation) {
		s.write("c.yaml", configMaps("c"))
		for i := range 320 {
			s.write("busy.json", fmt.Sprintf(`{"count": %d}`, i))
			time.Sleep(100 * time.Millisecond)
		}
		s.after(0, "a b c z")
	})
}

func TestWatchWithoutNotifications(t *testing.T) {
	simulate(t, func(s simulation) {
		// The writes go on past a rescan, which must not take them half way.
		for i := range 30 {
			write(s.T, fmt.Sprintf("%s/new/%02d.yaml", s.dir, i), configMaps("c"))
			write(s.T, s.dir+"/a.yaml", configMaps("a", fmt.Sprint("b", i)))
			s.after(510 * time.Millisecond)
		}
		s.after(2*time.Second, "a b29"+strings.Repeat(" c", 30)+" z")
	})
}
