package informer

import (
	"errors"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
)

// trickle answers with one blank a second, for ever.
type trickle struct{ request *http.Request }

func (trickle) RoundTrip(r *http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(trickle{r})}, nil
}

func (t trickle) Read(p []byte) (int, error) {
	select {
	case <-time.After(time.Second):
		return copy(p, " "), nil
	case <-t.request.Context().Done():
		return 0, t.request.Context().Err()
	}
}

func TestAnAnswerThatOnlyTricklesEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, err := NewClient(&rest.Config{Host: "http://127.0.0.1", Transport: trickle{}})
		if err != nil {
			t.Fatal(err)
		}
		began := time.Now()
		if _, err := client.Get(t.Context(), Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("nodes")}, "", "a"); !errors.Is(err, errSilent) || time.Since(began) != idleTimeout {
			t.Errorf("after %s: %v", time.Since(began), err)
		}
	})
}
