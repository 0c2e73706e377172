package daemon_test

import (
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

// trickle answers with a blank now and then, until the client gives up.
func trickle(w http.ResponseWriter, r *http.Request, _ http.Handler) {
	for {
		_, _ = w.Write([]byte(" "))
		w.(http.Flusher).Flush()
		select {
		case <-r.Context().Done():
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func TestAWatchThatTrickles(t *testing.T) {
	t.Parallel()
	e := app(t, harness.New(t))
	p, d := proxied(t, e, e.Reader)
	p.Set(only("configmaps", trickle))
	blindThenSeeing(t, e, d, "Unreachable", report.InSync, func() {
		p.Set(nil)
		p.Cut()
	})
}

func TestANewObjectWhoseListIsSlowIsUnknown(t *testing.T) {
	t.Parallel()
	e := app(t, harness.New(t))
	p, d := proxied(t, e, e.Reader)
	p.Set(only("deployments", trickle))
	e.Declare("deployment.yaml", deployment("web:1"))
	d.WaitStates(states{"Deployment/web": report.Unknown, "Service/web": report.InSync, "ConfigMap/settings": report.InSync})
	waitReasons(t, d, "VerdictOverdue")
}

func TestASchemaThatCannotBeRefreshedIsAnError(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Apply("helm", widgetCRD(e, "v1 true teeth: {type: integer}"))
	applyWhenServed(t, e, widget(e, "teeth: 12"))
	e.Declare("gear.yaml", widget(e, "teeth: 12"))
	p, d := proxied(t, e, e.Reader)
	p.Set(only("openapi", refuse(http.StatusInternalServerError, metav1.StatusReasonInternalError)))
	e.Apply("helm", widgetCRD(e, "v1 true teeth: {type: integer}, metal: {type: string}"))
	d.Says("may be out of date")
	waitReasons(t, d, "ServerError")
	d.WaitState("Widget/gear", report.InSync)
	p.Set(nil)
	waitReasons(t, d)
}

func TestASignalEndsACommandWhoseOutputNobodyReads(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Declare("large.yaml", configMap("large", "text: "+strings.Repeat("x", 900<<10)))
	unread, output, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = unread.Close(), output.Close() })
	cmd := e.Command(e.Reader, harness.Binary(t), "render", "manifests")
	cmd.Stdout, cmd.Stderr = output, output
	p := e.Spawn(cmd)
	if _, err := unread.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	p.Signal(syscall.SIGTERM)
	p.Exits(2)
}
