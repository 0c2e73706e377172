package attribution

import (
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/wildcard"
)

// User is the authenticated identity behind a write. The zero value is unknown.
type User struct {
	Name string
	// Impersonator is who acted as Name, with kubectl's --as.
	Impersonator string
	// Cause, if set, is the cause of all that this user writes, whichever tool they use.
	Cause report.Cause
}

// Users holds the names, with * for any text, of those whose writes are releases.
type Users struct {
	Deployers []string
}

// Writing returns the user of a creation or an update. Without a list of
// deployers, a person may well be the one who deploys, and the tool decides the cause.
func (u Users) Writing(name string) User {
	if len(u.Deployers) == 0 {
		return User{Name: name}
	}
	return u.Deleting(name)
}

// Deleting returns the user of a deletion, which names no tool.
func (u Users) Deleting(name string) User {
	switch {
	case name == "":
		return User{}
	case wildcard.MatchAny(u.Deployers, name):
		return User{Name: name, Cause: report.Release}
	case isPerson(name):
		return User{Name: name, Cause: report.Edit}
	}
	return User{Name: name}
}

// machinePrefixes begin the names of service accounts, and of the control planes of Kubernetes, EKS and AKS.
var machinePrefixes = []string{"system:", "eks:", "aksService", "hcpService"}

func isPerson(name string) bool {
	// system:admin is the user in the kubeconfig that k3s and OpenShift hand out.
	return name == "system:admin" || !slices.ContainsFunc(machinePrefixes, func(prefix string) bool {
		return strings.HasPrefix(name, prefix)
	})
}

// WithUser names the user of a write that is already in the history. The zero
// User takes the name back, and leaves the cause that it gave.
func (h *History) WithUser(resourceVersion string, user User) *History {
	return h.edited(func(_ int, e Entry) Entry {
		if e.ResourceVersion == resourceVersion {
			return e.by(user)
		}
		return e
	})
}

func (e Entry) by(user User) Entry {
	e.User, e.Impersonator = user.Name, user.Impersonator
	if user.Cause != "" {
		e.Cause = user.Cause
	}
	if user.Cause == report.Release && e.Author != ByManifest {
		e.Author = ByDeployer
	}
	return e
}
