package repair_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func TestApplyLeavesWhatPeoplePutInASecretUnlessItIsNamed(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", secretWith("db", "stringData: {password: admin}"))
	apply(e).Exits(0)
	e.Patch("Secret/db", "kubectl-patch", "stringData: {password: only-copy, token: also}")
	apply(e).Exits(0).Says("left .data.password", "left .data.token")
	equal(t, "the password", "only-copy", password(e, "db"))

	apply(e, "--overwrite=secret/mistyped").Exits(2).Says("--overwrite fits none")
	apply(e, "--overwrite=secret/db").Exits(0).Says("1 updated")
	clean(e)
}

func TestApplyDeploysNoTemplateOverWhatWasFilledIn(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", deployment("web:7"))
	apply(e).Exits(0)
	e.Declare("app.yaml", deployment("web:${TAG}"))
	apply(e).Exits(2).Says("${VARIABLE}", "--overwrite Deployment/web")
	equal[any](t, "the image", "web:7", image(e))
	apply(e, "--overwrite", "Deployment/web").Exits(0)
	equal[any](t, "the image", "web:${TAG}", image(e))
}

func TestASelectionDeploysNoHalfOfARelease(t *testing.T) {
	e := parallel(t)
	release := func(image, settings, key string) {
		e.Declare("app.yaml", configMapWith(settings, key+": x"), deployment(image)+
			fmt.Sprintf("            - {name: FROM, valueFrom: {configMapKeyRef: {name: %s, key: %s}}}\n", settings, key))
	}
	release("web:1", "settings-1", "a")
	apply(e).Exits(0)
	release("web:2", "settings-2", "a")
	apply(e, "--only=deploy/web").Exits(2).Says("settings-2, which is not selected and does not exist")
	release("web:2", "settings-1", "b")
	apply(e, "--only=deploy/web").Exits(2).Says("does not yet have the key b")
	equal[any](t, "the image", "web:1", image(e))
	apply(e, "--only=deploy/web", "--only="+e.Namespace+"/ConfigMap/settings-1").Exits(0).Says("2 updated")
	release("web:3", "settings-1", "b")
	apply(e, "--only=deploy/web").Exits(0).Says("1 updated")
}

func TestApplyUndoesNoEditDuringAPause(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", configMap("settings"))
	apply(e).Exits(0)
	e.Driftd(e.Admin, "pause", "configmap/settings", "--reason=an incident").Exits(0)
	paint(e, "settings", "kubectl-edit")
	apply(e).Exits(2).Says("it is paused", "an incident")
	isRed(t, e, "settings")

	e.Declare("app.yaml", configMapWith("settings", "colour: red, shape: square"))
	apply(e).Exits(0).Says("1 updated")
}

func TestAKilledApplyStillLeavesACanarysWeights(t *testing.T) {
	e := parallel(t)
	routes := func(weight int, timeout string) string {
		return fmt.Sprintf("routes: [{weight: %d, timeout: %s}]", weight, timeout)
	}
	e.Declare("crd.yaml", definition(e, "routes: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}"))
	e.Declare("app.yaml", widget(e, "split", routes(100, "1s")))
	apply(e).Exits(0)
	e.Kubectl("patch", "widgets."+group(e), "split", "--field-manager=rollouts-controller", "--type=merge",
		"--patch", "spec: {"+routes(80, "1s")+"}")
	e.Declare("app.yaml", widget(e, "split", routes(100, "2s")))

	// Nothing that follows the write of the content reaches the server.
	var written atomic.Bool
	p, via := through(t, e)
	p.Set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if stores(r) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			if written.Swap(written.Load() || strings.Contains(string(body), "2s")) {
				http.Error(w, "cut off", http.StatusForbidden)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
	apply(e, via...).Exits(2)
	apply(e).Exits(0)
	apply(e).Exits(0).Says("2 unchanged")
	equal(t, "the route", "80 2s", e.Kubectl("get", "widgets."+group(e), "split", "-o", "jsonpath={.spec.routes[0]['weight','timeout']}"))
}
