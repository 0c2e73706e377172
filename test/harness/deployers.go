package harness

import (
	"path/filepath"
	"strings"
)

// Deployer is a tool that ships manifests.
type Deployer string

// The deployers that Release can use.
const (
	ClientSide Deployer = "client-side"
	ServerSide Deployer = "server-side"
	Helm       Deployer = "helm"
)

// Deployers lists them all.
func Deployers() []Deployer { return []Deployer{ClientSide, ServerSide, Helm} }

// Release ships documents, never by force, and requires success. It does not
// declare them. Helm upgrades the release "shop", so it deletes what an earlier
// call had and this one lacks.
func (e *Env) Release(deployer Deployer, documents ...string) {
	e.t.Helper()
	file := e.Write("chart/templates/release.yaml", strings.Join(documents, "\n---\n"))
	switch deployer {
	case ClientSide:
		e.Kubectl("apply", "--filename", file)
	case ServerSide:
		e.Kubectl("apply", "--server-side", "--filename", file)
	case Helm:
		chart := e.Write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
		e.Helm("upgrade", "--install", "shop", filepath.Dir(chart))
	default:
		e.t.Fatalf("unknown deployer %q", deployer)
	}
}

// Kubectl runs kubectl as Admin, requires success, and returns its standard output.
func (e *Env) Kubectl(args ...string) string {
	e.t.Helper()
	return e.Spawn(e.Command(e.Admin, e.Cluster.Binaries.Kubectl, args...)).Exits(0).Stdout()
}

// Helm runs helm as Admin, requires success, and returns its standard output.
func (e *Env) Helm(args ...string) string {
	e.t.Helper()
	if e.Cluster.Binaries.Helm == "" {
		Unavailable(e.t, "helm is not installed")
	}
	return e.Spawn(e.Command(e.Admin, e.Cluster.Binaries.Helm, args...)).Exits(0).Stdout()
}
