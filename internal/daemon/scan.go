package daemon

import (
	"reflect"

	"github.com/driftd/driftd/internal/config"
	"github.com/driftd/driftd/internal/detect/scan"
)

// Scan is the part that reports what people did to objects that no source declares.
type Scan struct {
	// Options is nil if the part is off. Only what flags and --config set is filled in.
	Options *scan.Options
	Users   *Users

	scanner *scan.Scanner
}

func (s *Scan) wire(d *daemon) error {
	if s.Options == nil {
		return nil
	}
	options := *s.Options
	options.Engine, options.Judging, options.Notify = d.engine, d.Engine, d.notify
	if s.Users.enabled() {
		options.Writer = s.Users.scannedWriter
	}
	s.scanner = scan.New(options)
	// The scanner hears first, so that a finding is withdrawn before listeners hear of the verdict that replaces it.
	d.engine.Subscribe(s.scanner.Observe)
	d.tasks = append(d.tasks, untilStopped(s.scanner.Run))
	d.onSnapshot = append(d.onSnapshot, s.scanner.Declare)
	d.readiness = append(d.readiness, s.scanner.Ready())
	d.annotators = append(d.annotators, s.scanner.Annotate)
	d.onReload = append(d.onReload, func(before, after config.Config) {
		s.scanner.Reevaluate()
		if !reflect.DeepEqual(before, after) { // a new baseline alone is not worth listing everything again
			s.scanner.Reconfigure(after.Scan.Exclude)
		}
	})
	return nil
}

// reevaluate describes every finding again.
func (s *Scan) reevaluate() {
	if s.scanner != nil {
		s.scanner.Reevaluate()
	}
}
