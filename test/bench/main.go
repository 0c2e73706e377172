// Command bench measures driftd on a throwaway control plane, beside stock
// informers, a bare watch and kubectl diff. It prints Markdown tables. It reads
// /proc, so it runs on Linux only.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/driftd/driftd/test/controlplane"
)

type bench struct {
	driftd       string
	small, large int
	undeclared   int

	dir        string
	cluster    *controlplane.ControlPlane
	kubeconfig string
	api        rest.Interface
	deployed   app
	// manager is the name under which objects are deployed.
	manager string
}

func main() {
	b := &bench{}
	flag.StringVar(&b.driftd, "driftd", "bin/driftd", "the binary to measure")
	flag.IntVar(&b.small, "small", 10_000, "objects in the small fleet")
	flag.IntVar(&b.large, "large", 100_000, "objects in the large fleet")
	flag.IntVar(&b.undeclared, "undeclared", 50_000, "undeclared ConfigMaps")
	only := flag.String("only", "check,kubectl,daemon,undeclared,namespaced,kustomize,helm,charts,gitops,flux,argocd,scan,remember,whole,plan,overlay,admission,growth,"+
		"recording,history,audit", "the parts to run")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, strings.Split(*only, ","))
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(ctx context.Context, parts []string) (err error) {
	if runtime.GOOS != "linux" {
		return errors.New("the benchmark reads /proc, so it needs Linux")
	}
	if b.dir, err = os.MkdirTemp("", "driftd-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	fmt.Printf("%d cores, %s\n", runtime.NumCPU(), runtime.Version())

	withKubectl := slices.Contains(parts, "kubectl")
	for _, part := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"check", func(ctx context.Context) error { return b.check(ctx, withKubectl) }},
		{"daemon", b.daemon},
		{"undeclared", b.amongUndeclared},
		{"namespaced", b.namespaced},
		{"kustomize", b.kustomize},
		{"helm", b.helm},
		{"charts", b.helmCharts},
		{"gitops", b.gitOps},
		{"flux", b.flux},
		{"argocd", b.argoCD},
		{"scan", b.scan},
		{"remember", b.remember},
		{"whole", b.wholeCluster},
		{"plan", b.plan},
		{"overlay", b.overlay},
		{"admission", b.admission},
		{"growth", b.growth},
		{"recording", b.recording},
		{"history", b.historyQuery},
		{"audit", b.auditLog},
	} {
		if slices.Contains(parts, part.name) || part.name == "check" && withKubectl {
			if err := b.onCluster(ctx, func() error { return part.run(ctx) }); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
	}
	return nil
}

// onCluster gives a part an empty control plane of its own.
func (b *bench) onCluster(ctx context.Context, part func() error) (err error) {
	options := controlplane.Options{APIServerFlags: []string{"--service-cluster-ip-range=10.96.0.0/14"}}
	if b.cluster, err = controlplane.Start(ctx, options); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.cluster.Stop()) }()
	b.kubeconfig, b.deployed, b.manager = filepath.Join(b.dir, "kubeconfig"), 0, "helm"
	if err := b.cluster.Admin.WriteKubeconfig(b.kubeconfig); err != nil {
		return err
	}
	client, err := discovery.NewDiscoveryClientForConfig(b.cluster.Admin.Config())
	if err != nil {
		return err
	}
	b.api = client.RESTClient()
	return part()
}

func (b *bench) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{"KUBECONFIG=" + b.kubeconfig, "HOME=" + b.dir, "TMPDIR=" + b.dir, "PATH=" + os.Getenv("PATH")}
	return cmd
}

func heading(title string, columns ...string) {
	fmt.Printf("\n%s\n\n| %s |\n|%s\n", title, strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}
