//go:build screenshots

package monitoring

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

var screenshots = flag.String("screenshots", os.TempDir(), "write the pictures to this `folder`")

const workload = `apiVersion: apps/v1
kind: Deployment
metadata: {name: APP, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: APP}}
  template:
    metadata: {labels: {app: APP}}
    spec:
      containers:
        - name: APP
          image: example.com/APP:2.14.0
          resources: {limits: {memory: 512Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: APP, namespace: shop}
spec:
  selector: {app: APP}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: APP, namespace: shop}
data:
  config: |
    listen: ":8080"
    timeout: 5s
    retries: 3
    logLevel: info
`

// TestScreenshots draws the status page for a person to look at. light.png is docs/guides/status-page.png.
//
//	go test -tags screenshots ./test/monitoring -run Screenshots -screenshots /tmp
func TestScreenshots(t *testing.T) {
	e := harness.New(t)
	e.Create("helm", "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n")
	for _, app := range []string{"cart", "catalog", "checkout", "payments", "search", "web"} {
		manifest := strings.ReplaceAll(workload, "APP", app)
		e.Declare(app+".yaml", manifest)
		for document := range strings.SplitSeq(manifest, "---\n") {
			e.Apply("helm", document)
		}
	}
	e.Write("redis/Chart.yaml", "{apiVersion: v2, name: redis, version: 1.0.0}")
	e.Write("redis/templates/redis.yaml", strings.ReplaceAll(workload, "APP", "redis"))
	e.Helm("install", "redis", "./redis", "--namespace=shop")
	d, b := startWithWebhook(t, e, "shop", "manifests", "--helm-releases", "--scan=shop"), startBrowser(t, e)
	as := func(user string, args ...string) {
		e.Kubectl(append([]string{"--namespace=shop", "--as=" + user, "--as-group=system:masters"}, args...)...)
	}
	as("alice", "set", "image", "deployment/checkout", "checkout=example.com/checkout:2.14.1-hotfix")
	as("alice", "set", "resources", "deployment/checkout", "--limits=memory=2Gi")
	as("bob", "scale", "deployment/redis", "--replicas=0")
	as("bob", "create", "rolebinding", "debug", "--clusterrole=admin", "--user=bob")
	as("carol", "patch", "configmap/payments", "--patch", `{"data":{"config":"listen: \":8080\"\ntimeout: 30s\nretries: 3\nlogLevel: debug\n"}}`)
	as("carol", "delete", "service/search")
	e.Declare("cart.yaml", strings.NewReplacer("APP", "cart", "2.14.0", "2.15.0").Replace(workload))
	d.WaitState("shop/Deployment/cart", report.Drifted)

	shoot := func(name, query string) {
		b.open("http://" + d.StatusAddress + "/?" + query)
		// The commands name the test's temporary folder. No update may put it back.
		b.eval(`window.DOMParser = class { parseFromString() { return document.cloneNode(true) } }`)
		b.eval(fmt.Sprintf(`document.querySelectorAll("pre").forEach(e => e.textContent = e.textContent.replaceAll(%q, "/srv/shop"))`, e.Dir))
		b.screenshot(filepath.Join(*screenshots, name+".png"))
	}
	b.resize(1360, 900)
	b.prefer("light")
	shoot("light", "object=Deployment.apps/shop/checkout")
	shoot("history", "view=history")
	b.open("http://" + d.StatusAddress + "/?view=history")
	b.click(`#list a[href*="payments"]`)
	b.hasFocus("#events [aria-current]")
	b.screenshot(filepath.Join(*screenshots, "event.png"))
	shoot("applications", "view=applications")
	e.Declare("widget.yaml", "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w, namespace: shop}\n")
	d.WaitState("Widget/w", report.Unknown)
	b.prefer("dark")
	shoot("dark", "")
	b.resize(390, 1200)
	shoot("phone", "")
	shoot("phone-history", "view=history")
	shoot("phone-details", "object=Deployment.apps/shop/checkout")
}

func (b *browser) screenshot(file string) {
	b.t.Helper()
	var image struct{ Data []byte }
	b.call("Page.captureScreenshot", params{}, &image)
	must(b.t, os.WriteFile(file, image.Data, 0o644))
}
