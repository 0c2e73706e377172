package report

// ApplicationState says whether an application's objects are judged.
type ApplicationState string

// The states of an application.
const (
	Covered   ApplicationState = "covered"
	Uncovered ApplicationState = "uncovered"
	Failed    ApplicationState = "error"
)

// Application is a Helm release, a Flux Kustomization or an Argo CD Application.
type Application struct {
	// Name reads "helm:NAMESPACE/NAME", or "flux:" or "argocd:" likewise.
	Name    string           `json:"name"`
	State   ApplicationState `json:"state"`
	Objects int              `json:"objects"`
	// Revision is a commit, or the number of a Helm revision.
	Revision string `json:"revision,omitempty"`
	// Behind is the deployer's own reason why a newer revision is waiting, was refused or was rolled back.
	Behind string `json:"behind,omitempty"`
	// Reason says why the state is not Covered.
	Reason string `json:"reason,omitempty"`
	// Flag is the one that would cover an uncovered application, if any would.
	Flag string `json:"flag,omitempty"`
	// Optional is set for an uncovered application that no flag asked for. By default it then fails no check.
	Optional bool `json:"optional,omitempty"`
}

// IsBehind reports whether a newer revision is not deployed.
func (a Application) IsBehind() bool { return a.Behind != "" }

// IsUncovered reports whether driftd cannot follow the application.
func (a Application) IsUncovered() bool { return a.State == Uncovered }
