package jq

import (
	"errors"
	"fmt"
	"testing"

	"github.com/driftd/driftd/internal/source/worker"
)

func TestPaths(t *testing.T) {
	objects := [][]byte{[]byte(`{"items": [{"name": "a"}, {"name": "b-1"}]}`), []byte(`{"items": 1}`), []byte(`{}`)}
	got, err := Paths(t.Context(), []string{`.items[] | select(.name | split("-")[0] == "b") | .name`, ".["}, objects)
	if err != nil || fmt.Sprint(got.Fields) != "[[[items 1 name]] [] []]" || len(got.Invalid) != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAnEndlessValueIsAnError(t *testing.T) {
	_, err := Paths(t.Context(), []string{`select(reduce range(40) as $i ("x"; . + .))`}, [][]byte{[]byte("{}")})
	if !errors.Is(err, worker.ErrLimit) {
		t.Errorf("got %v", err)
	}
}
