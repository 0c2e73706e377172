package daemon

import "github.com/driftd/driftd/internal/detect/scan"

// wireScan reports what people did to objects that no source declares.
func (d *daemon) wireScan() error {
	if d.Scan == nil {
		return nil
	}
	d.Scan.Engine, d.Scan.Judging, d.Scan.Notify = d.engine, d.Engine, d.notify
	if d.namesUsers() {
		d.Scan.Writer = d.scannedWriter
	}
	if d.state != nil {
		d.Scan.Memory = d.state
	}
	d.scanner = scan.New(*d.Scan)
	// The scanner hears first, so that a finding is withdrawn before listeners hear of the verdict that replaces it.
	d.engine.Subscribe(d.scanner.Observe)
	d.tasks = append(d.tasks, untilStopped(d.scanner.Run))
	d.annotators = append(d.annotators, d.scanner.Annotate)
	return nil
}
