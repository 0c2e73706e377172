package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Resources returns the plural by which the server knows a kind, or "".
type Resources func(schema.GroupKind) string

func (resources Resources) target(id object.ID) target {
	return target{id.Group, resources(id.GroupKind()), id.Namespace, id.Name}
}

// Past names the users of findings that driftd did not see arrive. It is safe for concurrent use.
type Past struct {
	mu    sync.Mutex
	lives map[object.ID]*object.Live
}

// Observe keeps the live version of each object that has a finding.
func (p *Past) Observe(c report.Change) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lives == nil {
		p.lives = map[object.ID]*object.Live{}
	}
	if c.After != nil && c.After.State != report.InSync {
		p.lives[c.After.ID()] = c.Live
	}
}

// Live returns the version of an object that Observe last kept.
func (p *Past) Live(id object.ID) *object.Live {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lives[id]
}

// Logs says what to read.
type Logs struct {
	Paths     []string
	Stdin     io.Reader
	Resources Resources
}

// Name reads the logs, and replaces each object that gains a user by a copy.
// It keeps only the requests for those objects.
func (p *Past) Name(ctx context.Context, logs Logs, users attribution.Users, r *report.Report) error {
	writes := map[target]*requests{}
	for _, o := range r.Objects {
		if o.State != report.InSync && o.State != report.Unknown {
			t := logs.Resources.target(o.ID())
			writes[t], writes[t.collection()] = &requests{}, &requests{}
		}
	}
	for _, path := range logs.Paths {
		in := reader{visit: func(write request) {
			if kept := writes[write.target]; kept != nil {
				kept.add(write)
			}
		}}
		switch err := readOnce(ctx, path, logs.Stdin, &in); {
		case errors.Is(err, io.ErrUnexpectedEOF) && in.events > 0:
			const note = "the audit log %s is cut short, so only its first %s counted: gzip: %v"
			r.Notes = append(r.Notes, fmt.Sprintf(note, path, phrase.Count(in.events, "event"), err))
		case err != nil:
			return fmt.Errorf("read the audit log %s: %w", path, err)
		}
		switch remark := in.remark(path); {
		case in.events == 0 && remark != "":
			return fmt.Errorf("%s holds no audit event: "+
				"want the API server's JSON, with an event or a list of them on each line", path)
		case in.events == 0:
			r.Notes = append(r.Notes, fmt.Sprintf("the audit log %s is empty", path))
		case remark != "":
			r.Notes = append(r.Notes, remark)
		}
	}
	for i, o := range r.Objects {
		if o.State != report.InSync && o.State != report.Unknown {
			t := logs.Resources.target(o.ID())
			r.Objects[i] = record{writes[t], writes[t.collection()], p.Live(o.ID())}.name(o, users)
		}
	}
	return nil
}

// readOnce reads a log to its end. If ctx ends first, it leaves the read running, since a pipe may never answer.
func readOnce(ctx context.Context, path string, stdin io.Reader, in *reader) error {
	done := make(chan error, 1)
	go func() {
		if path == Stdin {
			done <- in.read(stdin)
			return
		}
		file, err := os.Open(path)
		if err == nil {
			err = in.read(file)
			_ = file.Close() // it was only read
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// As classes the user, who may be a deployer.
func (u User) As(class func(name string) attribution.User) attribution.User {
	user := class(u.Name)
	user.Impersonator = u.Impersonator
	return user
}
