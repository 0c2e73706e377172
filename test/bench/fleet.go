package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftd/driftd/internal/knowntools"
)

const (
	objectsPerApp    = 5
	appsPerNamespace = 100
	// appsPerSource is for the whole cluster, in which each of Flux's sources has one Kustomization.
	appsPerSource = 10
	writers       = 4
)

// app is one file of the fleet: a workload and what it usually comes with.
type app int

func (a app) name() string      { return fmt.Sprintf("app-%05d", a) }
func (a app) namespace() string { return fmt.Sprintf("team-%03d", a/appsPerNamespace) }
func (a app) file() string      { return filepath.Join(a.namespace(), a.name()+".yaml") }

func (a app) path(resource string) string {
	prefix := "/api/v1"
	if resource == "deployments" {
		prefix = "/apis/apps/v1"
	}
	return fmt.Sprintf("%s/namespaces/%s/%s/%s", prefix, a.namespace(), resource, a.name())
}

// fleetResources are in the order of an app's documents.
var fleetResources = []string{"deployments", "services", "configmaps", "secrets", "serviceaccounts"}

const metadata = `metadata:
  name: NAME
  namespace: NAMESPACE
  labels:
    app.kubernetes.io/name: NAME
    app.kubernetes.io/part-of: NAMESPACE
`

const template = "apiVersion: apps/v1\nkind: Deployment\n" + metadata + `spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: NAME
  template:
    metadata:
      labels:
        app.kubernetes.io/name: NAME
    spec:
      serviceAccountName: NAME
      securityContext:
        runAsNonRoot: true
      containers:
        - name: server
          image: registry.example/NAMESPACE/NAME:1.4.2
          args: [--config, /config/settings.ini]
          ports:
            - name: web
              containerPort: PORT
          env:
            - name: REGION
              value: north
            - name: API_KEY
              valueFrom:
                secretKeyRef:
                  name: NAME
                  key: key
          resources:
            requests:
              cpu: 0.25
              memory: 256Mi
            limits:
              memory: 1Gi
          readinessProbe:
            httpGet:
              path: /readyz
              port: web
          livenessProbe:
            tcpSocket:
              port: web
            periodSeconds: 30
          volumeMounts:
            - name: settings
              mountPath: /config
      volumes:
        - name: settings
          configMap:
            name: NAME
---
apiVersion: v1
kind: Service
` + metadata + `spec:
  selector:
    app.kubernetes.io/name: NAME
  ports:
    - name: web
      port: 80
      targetPort: PORT
---
apiVersion: v1
kind: ConfigMap
` + metadata + `data:
  mode: steady
  settings.ini: |
SETTINGS---
apiVersion: v1
kind: Secret
` + metadata + `data:
  key: SECRET
---
apiVersion: v1
kind: ServiceAccount
` + metadata

func (a app) text() string {
	random := rand.New(rand.NewPCG(uint64(a), 0))
	var settings strings.Builder
	for i := range 28 {
		fmt.Fprintf(&settings, "    feature.setting_%d = %016x\n", i, random.Uint64())
	}
	return strings.NewReplacer(
		"NAMESPACE", a.namespace(), "NAME", a.name(), "PORT", fmt.Sprint(8000+random.IntN(1000)), "SETTINGS", settings.String(),
		"SECRET", base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%x%x%x", random.Uint64(), random.Uint64(), random.Uint64())),
	).Replace(template)
}

// fleet writes a folder with this many objects, and deploys those that the cluster lacks.
func (b *bench) fleet(ctx context.Context, objects int) (string, error) {
	dir, apps := filepath.Join(b.dir, fmt.Sprint("fleet-", objects)), app(objects/objectsPerApp)
	for a := range apps {
		if err := writeFile(filepath.Join(dir, a.file()), a.text()); err != nil {
			return "", err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for ; b.deployed < apps && ctx.Err() == nil; b.deployed++ {
		a := b.deployed
		if a%appsPerNamespace == 0 {
			if err := b.namespace(ctx, a.namespace()); err != nil {
				return "", err
			}
		}
		for i, document := range strings.Split(a.text(), "---\n") {
			if b.manager == knowntools.FluxManager {
				labels := fmt.Sprintf("labels:\n    %s: %s\n    %s: flux\n",
					knowntools.FluxName, (a - a%appsPerSource).name(), knowntools.FluxNamespace)
				document = strings.Replace(document, "labels:\n", labels, 1)
			}
			group.Go(func() error { return b.apply(ctx, a.path(fleetResources[i]), document) })
		}
	}
	return dir, group.Wait()
}

func (b *bench) namespace(ctx context.Context, name string) error {
	return b.apply(ctx, "/api/v1/namespaces/"+name, "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}")
}

func (b *bench) apply(ctx context.Context, path, document string) error {
	return b.api.Patch(types.ApplyPatchType).AbsPath(path).Param("fieldManager", b.manager).Param("force", "true").
		Body([]byte(document)).Do(ctx).Error()
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}
