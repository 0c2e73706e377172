package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/observer"
	"github.com/driftd/driftd/test/process"
)

//go:embed shop
var shop embed.FS

const (
	namespace = "shop"
	timeout   = 2 * time.Minute
)

var daemonArgs = []string{"run", "shop", "--helm-releases", "--scan=" + namespace}

// stage is the cluster, the example's manifests and the daemon.
type stage struct {
	driftd      string
	cluster     *controlplane.ControlPlane
	group       *process.Group
	daemon      *process.Child
	client      kubernetes.Interface
	credentials observer.Credentials

	metrics, status, admission *process.Port
}

func (s *stage) open(ctx context.Context) (err error) {
	fmt.Println("Starting etcd and kube-apiserver on 127.0.0.1. Your own cluster and kubeconfig are not touched.")
	s.cluster, err = controlplane.Start(ctx, controlplane.Options{})
	if err != nil {
		return err
	}
	s.group, err = process.NewGroup("demo")
	if err != nil {
		return err
	}
	s.client, err = kubernetes.NewForConfig(s.cluster.Admin.Config())
	if err != nil {
		return err
	}
	s.credentials, err = observer.WriteCredentials(filepath.Join(s.group.Dir, "tls"))
	if err != nil {
		return err
	}
	admin, reader := s.cluster.Admin, s.cluster.Reader
	admin.Namespace, reader.Namespace = namespace, namespace
	return errors.Join(
		admin.WriteKubeconfig(s.kubeconfig(admin.User)),
		reader.WriteKubeconfig(s.kubeconfig(reader.User)),
		os.CopyFS(s.group.Dir, shop),
	)
}

func (s *stage) close() (err error) {
	if s.group != nil {
		err = s.group.Close()
	}
	if s.cluster != nil {
		err = errors.Join(err, s.cluster.Stop())
	}
	return err
}

func (s *stage) manifests() string { return filepath.Join(s.group.Dir, "shop") }

func (s *stage) kubeconfig(user string) string { return filepath.Join(s.group.Dir, user+".kubeconfig") }

func (s *stage) log() string { return filepath.Join(s.group.Dir, "driftd.log") }

// command prepares a program that knows nothing of the user's environment.
func (s *stage) command(ctx context.Context, user, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = s.group.Dir, []string{"HOME=" + s.group.Dir, "KUBECONFIG=" + s.kubeconfig(user)}
	return cmd
}

func (s *stage) kubectl(ctx context.Context, args ...string) error {
	if output, err := s.command(ctx, "admin", s.cluster.Binaries.Kubectl, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("kubectl %s: %w: %s", args[0], err, output)
	}
	return nil
}

func (s *stage) startDaemon(ctx context.Context) (err error) {
	for _, port := range []**process.Port{&s.metrics, &s.status, &s.admission} {
		*port, err = process.ReservePort()
		if err != nil {
			return err
		}
	}
	log, err := os.Create(s.log())
	if err != nil {
		return err
	}
	cmd := s.command(ctx, "reader", s.driftd, slices.Concat(daemonArgs, s.credentials.Flags(s.admission.Address()),
		[]string{"--listen", s.metrics.Address(), "--status-listen", s.status.Address()})...)
	cmd.Stdout, cmd.Stderr = log, log
	s.daemon, err = s.group.Start(cmd)
	if err := errors.Join(err, log.Close()); err != nil {
		return err
	}
	return s.await(ctx, func() error {
		_, err := get(ctx, s.metrics, "/readyz")
		return err
	})
}

// await polls until condition succeeds.
func (s *stage) await(ctx context.Context, condition func() error) error {
	deadline := time.After(timeout)
	for {
		err := condition()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-deadline:
			return fmt.Errorf("after %s: %w", timeout, err)
		case <-s.daemon.Done():
			return s.daemonEnded()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (s *stage) daemonEnded() error {
	log, err := os.ReadFile(s.log())
	return errors.Join(fmt.Errorf("driftd ended (%s):\n%s", s.daemon.State(), log), err)
}

func get(ctx context.Context, port *process.Port, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+port.Address()+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}
