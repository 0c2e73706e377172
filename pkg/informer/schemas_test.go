package informer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// slowLink answers for many groups, on synctest's clock. Each piece of a document takes the pause.
type slowLink struct {
	groups, pieces int
	pause          time.Duration
}

const pieceSize = 64 << 10

func (l slowLink) RoundTrip(r *http.Request) (*http.Response, error) {
	var body io.Reader
	if group, ok := strings.CutPrefix(r.URL.Path, "/openapi/v3/apis/"); ok {
		document := fmt.Sprintf(`{"components":{"schemas":{"Widget":{"type":"object",
			"x-kubernetes-group-version-kind":[{"group":%q,"version":"v1","kind":"Widget"}]}}}}`, strings.TrimSuffix(group, "/v1"))
		body = &slowBody{r.Context(), strings.NewReader(document + strings.Repeat(" ", (l.pieces-1)*pieceSize)), l.pause}
	} else {
		var paths []string
		for i := range l.groups {
			paths = append(paths, fmt.Sprintf(`"apis/g%d/v1":{"serverRelativeURL":"/openapi/v3/apis/g%[1]d/v1?hash=1"}`, i))
		}
		body = strings.NewReader(`{"paths":{` + strings.Join(paths, ",") + `}}`)
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(body)}, nil
}

type slowBody struct {
	ctx   context.Context
	rest  *strings.Reader
	pause time.Duration
}

func (b *slowBody) Read(p []byte) (int, error) {
	read := int(b.rest.Size()) - b.rest.Len()
	if read%pieceSize == 0 {
		select {
		case <-time.After(b.pause):
		case <-b.ctx.Done():
			return 0, b.ctx.Err()
		}
	}
	return b.rest.Read(p[:min(len(p), pieceSize-read%pieceSize)])
}

func (l slowLink) load(t *testing.T) map[schema.GroupVersionKind]error {
	client, err := NewClient(&rest.Config{Host: "http://127.0.0.1", Transport: l})
	if err != nil {
		t.Fatal(err)
	}
	var kinds []schema.GroupVersionKind
	for i := range l.groups {
		kinds = append(kinds, schema.GroupVersionKind{Group: fmt.Sprint("g", i), Version: "v1", Kind: "Widget"})
	}
	return client.NewSchemas().Load(t.Context(), kinds)
}

func TestSchemasArriveOverASlowLink(t *testing.T) {
	for name, link := range map[string]slowLink{
		"many groups":        {groups: 100, pieces: 1, pause: idleTimeout / 2},
		"one large document": {groups: 1, pieces: 10, pause: idleTimeout / 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				for _, err := range link.load(t) {
					t.Fatal(err)
				}
			})
		})
	}
}

func TestASilentServerIsWaitedForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, failed := time.Now(), slowLink{groups: 100, pieces: 1, pause: time.Hour}.load(t)
		if len(failed) != 100 || time.Since(began) != idleTimeout {
			t.Errorf("%d kinds failed, after %s", len(failed), time.Since(began))
		}
		for _, err := range failed {
			if !errors.Is(err, errSilent) {
				t.Fatal(err)
			}
		}
	})
}
