// Package jq finds the fields that jq path expressions select, as Argo CD does for ignoreDifferences.
// The expressions come from repositories and clusters, so they run in a worker process.
package jq

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/itchyny/gojq"

	"github.com/driftd/driftd/internal/source/worker"
)

// Result is what some expressions select.
type Result struct {
	// Fields has, for each object in turn, the keys and list indexes that lead to each selected field.
	Fields [][][]string
	// Invalid says what is wrong with each expression that does not compile. The others still count.
	Invalid []string
}

type request struct {
	Expressions []string
	Objects     [][]byte
}

var job = worker.Job[request, Result]{Name: "jq", CPU: 10 * time.Second, Do: evaluate}

//nolint:gochecknoinits // See worker.Job.Serve.
func init() { job.Serve() }

// Paths runs the expressions on each object's JSON. An expression that fails on an object
// selects no more of it, as in Argo CD. It is an error if they pass a worker's limits.
func Paths(ctx context.Context, expressions []string, objects [][]byte) (Result, error) {
	if len(expressions) == 0 {
		return Result{Fields: make([][][]string, len(objects))}, nil
	}
	return job.Run(ctx, request{expressions, objects}, nil)
}

func evaluate(r request, _ worker.Open) (Result, error) {
	result := Result{Fields: make([][][]string, len(r.Objects))}
	var queries []*gojq.Code
	for _, expression := range r.Expressions {
		query, err := compile(expression)
		if err != nil {
			result.Invalid = append(result.Invalid, err.Error())
			continue
		}
		queries = append(queries, query)
	}
	for i, data := range r.Objects {
		var content any
		if err := json.Unmarshal(data, &content); err != nil {
			return Result{}, err
		}
		for _, query := range queries {
			result.Fields[i] = append(result.Fields[i], selected(query, content)...)
		}
	}
	return result, nil
}

func compile(expression string) (*gojq.Code, error) {
	query, err := gojq.Parse("path(" + expression + ")")
	if err != nil {
		return nil, err
	}
	return gojq.Compile(query)
}

func selected(query *gojq.Code, content any) (fields [][]string) {
	for results := query.Run(content); ; {
		result, _ := results.Next()
		path, ok := result.([]any)
		if !ok {
			return fields
		}
		steps := make([]string, len(path))
		for i, step := range path {
			steps[i] = fmt.Sprint(step)
		}
		fields = append(fields, steps)
	}
}
