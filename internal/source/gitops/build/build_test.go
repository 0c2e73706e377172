package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftd/driftd/internal/source/worker"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

var application = &Declared{Object: &manifest.Object{}, Sensitive: Sensitive{Secrets: []string{"s3cr3t"}}}

func TestABuildIsRepeatedOnlyIfTheMachineFailedIt(t *testing.T) {
	for cause, wantRetry := range map[error]bool{
		fmt.Errorf("render the chart: %w", worker.ErrUnavailable): true,
		&fs.PathError{Op: "write", Err: syscall.ENOSPC}:           true,
		fmt.Errorf("render the chart: %w", worker.ErrLimit):       false,
		errors.New("a source has no repoURL"):                     false,
	} {
		synctest.Test(t, func(t *testing.T) {
			woken := wake.NewSignal()
			env := &Environment{Wake: woken.Send}
			_, record := Run(t.Context(), env, application, func(context.Context, *Context) error { return cause })
			if !record.Current(t.Context(), env) {
				t.Errorf("%v: it is repeated at once", cause)
			}
			time.Sleep(retryAfter)
			synctest.Wait()
			if outdated := !record.Current(t.Context(), env); outdated != wantRetry || (len(woken) > 0) != wantRetry {
				t.Errorf("%v: out of date: %t, woken: %t", cause, outdated, len(woken) > 0)
			}
		})
	}
}

func TestData(t *testing.T) {
	for _, c := range []struct {
		kind, content string
		want          map[string]string
		fails         bool
	}{
		{"ConfigMap", `{"data": {"a": "YQ=="}}`, map[string]string{"a": "YQ=="}, false},
		{"Secret", `{"data": {"a": "YQ==", "b": "YQ=="}, "stringData": {"b": "b"}}`, map[string]string{"a": "a", "b": "b"}, false},
		{"Secret", `{"data": {"a": "YQ==", "b": "${B}"}}`, map[string]string{"a": "a", "b": ""}, true},
	} {
		if got, err := Data(c.kind, []byte(c.content)); !maps.Equal(got, c.want) || (err != nil) != c.fails {
			t.Errorf("%s %s: got %v, %v", c.kind, c.content, got, err)
		}
	}
}

func TestAStaleObjectStillGivesWay(t *testing.T) {
	good, broken := NewResult("shop"), NewResult("shop")
	good.Add(manifest.Parse("a.yaml", []byte("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")))
	good.Secondary = []object.ID{{Kind: "Namespace", Name: "shop"}}
	broken.Fail(application, errors.New("it has no source"))
	if got := broken.After(good); len(got.Manifests.Objects) != 1 || !slices.Equal(got.Secondary, good.Secondary) {
		t.Errorf("after a failure it has %v, of which %v give way", got.Manifests.Objects, got.Secondary)
	}
}
