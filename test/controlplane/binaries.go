package controlplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	defaultVersion = "1.34.3"
	setupEnvtest   = "sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3"
)

// Binaries holds the paths of a control plane's programs. ControllerManager
// and Helm are empty if they were not found: setup-envtest supplies neither.
type Binaries struct {
	Etcd, APIServer, ControllerManager, Kubectl, Helm string
}

// FindBinaries locates the programs, and installs them on first use. It takes
// the folder $KUBEBUILDER_ASSETS if that is set; else conda-forge's packages if
// micromamba, mamba or conda is on the PATH; else what setup-envtest fetches.
//
// $DRIFTD_KUBERNETES_VERSION chooses the version to install, and $DRIFTD_ETCD
// names an etcd to use instead of the one that comes with it.
func FindBinaries(ctx context.Context) (Binaries, error) {
	dir, err := assets(ctx, cmp.Or(os.Getenv("DRIFTD_KUBERNETES_VERSION"), defaultVersion))
	if err != nil {
		return Binaries{}, fmt.Errorf("no Kubernetes control plane to run: %w\n"+
			"Install micromamba or conda, or set KUBEBUILDER_ASSETS to a folder with etcd, kube-apiserver and kubectl", err)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return Binaries{}, err
	}
	b := Binaries{
		Etcd:              cmp.Or(os.Getenv("DRIFTD_ETCD"), filepath.Join(dir, "etcd")),
		APIServer:         filepath.Join(dir, "kube-apiserver"),
		ControllerManager: firstProgram(filepath.Join(dir, "kube-controller-manager"), "kube-controller-manager"),
		Kubectl:           cmp.Or(firstProgram(filepath.Join(dir, "kubectl"), "kubectl"), filepath.Join(dir, "kubectl")),
		Helm:              firstProgram(filepath.Join(dir, "helm"), "helm"),
	}
	for _, program := range []string{b.Etcd, b.APIServer, b.Kubectl} {
		if _, err := exec.LookPath(program); err != nil {
			return Binaries{}, fmt.Errorf("the control plane needs etcd, kube-apiserver and kubectl: %w", err)
		}
	}
	return b, nil
}

func assets(ctx context.Context, version string) (string, error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		return dir, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "driftd")
	unlock, err := lock(cache)
	if err != nil {
		return "", err
	}
	defer unlock()

	var condaErr error
	if conda := firstProgram("micromamba", "mamba", "conda"); conda != "" {
		prefix := filepath.Join(cache, "kubernetes-"+version)
		if condaErr = installConda(ctx, conda, prefix, version); condaErr == nil {
			return filepath.Join(prefix, "bin"), nil
		}
	}
	dir, err := installEnvtest(ctx, filepath.Join(cache, "envtest"), version)
	if err != nil {
		return "", errors.Join(condaErr, err)
	}
	return dir, nil
}

func installConda(ctx context.Context, conda, prefix, version string) error {
	// Written last, so that an interrupted install is done again.
	complete := filepath.Join(prefix, ".complete")
	if _, err := os.Stat(complete); err == nil {
		return nil
	}
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Installing Kubernetes %s from conda-forge into %s (once)\n", version, prefix)
	_, err := output(exec.CommandContext(ctx, conda, "create", "--quiet", "--yes", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge",
		"kubernetes-server="+version, "kubernetes-client="+version, "etcd", "kubernetes-helm"))
	if err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(conda), err)
	}
	return os.WriteFile(complete, nil, 0o644)
}

func installEnvtest(ctx context.Context, cache, version string) (string, error) {
	// envtest is not published for every patch release.
	if strings.Count(version, ".") == 2 {
		version = version[:strings.LastIndex(version, ".")] + ".x"
	}
	dir, err := output(exec.CommandContext(ctx, "go", "run", setupEnvtest, "use", version, "--bin-dir", cache, "--print", "path"))
	if err != nil {
		return "", fmt.Errorf("setup-envtest: %w", err)
	}
	return dir, nil
}

// lock keeps test packages that start together from installing over each other.
func lock(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(dir, "install.lock"))
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", file.Name(), err), file.Close())
	}
	return func() { _ = file.Close() }, nil
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(string(stdout)), nil
}

func firstProgram(names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}
