// Package appname writes and reads the name of an application, such as helm:shop/web. Plain files have the name "".
package appname

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// Tool is the deployer that a name begins with.
type Tool string

// The tools that have applications. A release that Flux installs is Helm's.
const (
	Helm   Tool = "helm"
	Flux   Tool = "flux"
	ArgoCD Tool = "argocd"
)

// Name returns the name of the tool's release, Kustomization or Application.
func (t Tool) Name(namespace, name string) string { return string(t) + ":" + namespace + "/" + name }

// Split undoes [Tool.Name].
func Split(application string) (Tool, types.NamespacedName) {
	tool, rest, _ := strings.Cut(application, ":")
	namespace, name, _ := strings.Cut(rest, "/")
	return Tool(tool), types.NamespacedName{Namespace: namespace, Name: name}
}

// ToolOf returns the tool that a name begins with, or "" for plain files.
func ToolOf(application string) Tool {
	tool, _ := Split(application)
	return tool
}

// IsValid reports whether text has the form of a name.
func IsValid(text string) bool {
	tool, id := Split(text)
	return (tool == Helm || tool == Flux || tool == ArgoCD) && id.Namespace != "" && id.Name != ""
}
