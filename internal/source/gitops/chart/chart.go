// Package chart renders Helm charts with Helm's own library.
//
// A Go template cannot be interrupted, and nothing bounds what it allocates,
// so each render runs in a worker process.
package chart

import (
	"context"
	"time"

	"github.com/driftd/driftd/internal/source/worker"
)

// Request is all that a render may depend on.
type Request struct {
	// Files has the chart, by paths from its folder.
	Files map[string][]byte
	// Values are YAML documents, and Parameters are as for --set. Later ones win.
	Values     []Values
	Parameters []Parameter

	Release, Namespace string
	// KubeVersion defaults to that of the Kubernetes libraries, and APIVersions add to the built-in ones.
	KubeVersion string
	APIVersions []string
	SkipCRDs    bool
	// Helm3 keeps a key that the chart's values.yaml leaves blank, as Helm 3 does.
	Helm3 bool
	// Once leaves out the second render.
	Once bool
}

// Values is a values file.
type Values struct {
	Name string
	YAML []byte
}

// Parameter is one value, by its path.
type Parameter struct {
	Name, Value string
	Type        ParameterType
}

// ParameterType says how a Parameter's value is read. Helm applies them in this order.
type ParameterType int

// The types, as for --set, --set-string and --set-file. The Value of a File is the file's content.
const (
	Typed ParameterType = iota
	String
	File
)

// Output maps each template, by its path from the chart's folder, to the text that it gave.
type Output map[string]string

// Rendered is a chart rendered twice. What differs depends on chance or on the clock.
type Rendered struct {
	First, Second Output
	// Missing has the dependencies that are not among the files. If there are any, nothing was rendered.
	Missing []string
}

// The largest public charts stay well within this time.
var job = worker.Job[Request, Rendered]{Name: "chart", CPU: 10 * time.Second, Do: render}

//nolint:gochecknoinits // See worker.Job.Serve.
func init() { job.Serve() }

// Render renders a chart twice.
func Render(ctx context.Context, request Request) (*Rendered, error) {
	rendered, err := job.Run(ctx, request, nil)
	if err != nil {
		return nil, err
	}
	return &rendered, nil
}
