package app

import (
	"encoding/json"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/knowntools"
)

// SkipReconcileKey is the annotation that suspends an Application, or a cluster.
const SkipReconcileKey = "argocd.argoproj.io/skip-reconcile"

func isTrue(annotation string) bool {
	value, _ := strconv.ParseBool(annotation) // Argo CD too takes the invalid for false
	return value
}

// Cluster is a cluster that is registered with Argo CD.
type Cluster struct {
	Name        string `json:"name"`
	Server      string `json:"server"`
	Annotations struct {
		SkipReconcile string `json:"argocd.argoproj.io/skip-reconcile"`
	} `json:"annotations"`
}

// IsCluster reports whether the destination is that cluster.
func (d Destination) IsCluster(c Cluster) bool { return d.Is(c.Name) || d.Is(c.Server) }

// Suspended reports whether Argo CD leaves all Applications for the cluster alone.
func (c Cluster) Suspended() bool { return isTrue(c.Annotations.SkipReconcile) }

// ClusterSuspended is the reason not to write while the Application's cluster is Suspended.
func (a *Application) ClusterSuspended() string {
	return "the cluster of " + a.String() + " is suspended by skip-reconcile"
}

func (p SyncPolicy) automated() bool {
	return p.Automated != nil && (p.Automated.Enabled == nil || *p.Automated.Enabled)
}

// SelfHeals reports whether Argo CD puts declared values back by itself.
func (p SyncPolicy) SelfHeals() bool { return p.automated() && p.Automated.SelfHeal }

// HealedBy is the value for source.Policy.HealedBy.
func (a *Application) HealedBy() string {
	if a.Spec.SyncPolicy.SelfHeals() {
		return "Argo CD's self-heal"
	}
	return ""
}

// Syncing reports whether a sync has been asked for, or is running.
func (a *Application) Syncing() bool {
	last := a.lastSync()
	return a.Operation != nil && !a.Operation.Sync.DryRun || last != nil && last.running()
}

// Deploying reports whether Argo CD may be deleting objects that it lists:
// a sync with Force replaces them, and a deleted Application takes them along.
func (a *Application) Deploying() bool {
	last := a.lastSync()
	return a.DeletionTimestamp != nil || last != nil && last.running() && !last.Operation.isSelfHeal()
}

// ReplacesHooks reports whether hooks may be absent: a whole sync deletes each before it makes it again.
func (a *Application) ReplacesHooks() bool {
	last := a.lastSync()
	return last != nil && !last.Operation.isSelfHeal() && (last.running() || last.failed())
}

// IsSettled reports whether the cluster should have the deployed revision and no other, and Argo CD can tell.
func (a *Application) IsSettled() bool {
	return !a.Syncing() && a.Upcoming().IsZero() && a.problem() == ""
}

// ReadOnly says why the Application's objects must not be written, or returns "". MeantToHeal is set if
// the Application was deployed with self-heal, whatever it has now. Windows.Hold covers the sync windows.
func (a *Application) ReadOnly(meantToHeal bool) string {
	last := a.effectiveSync()
	switch {
	case a.DeletionTimestamp != nil:
		return a.String() + " is being deleted"
	case isTrue(a.Annotations[SkipReconcileKey]):
		return a.String() + " is suspended by skip-reconcile"
	case a.Syncing():
		return a.String() + " is being synced"
	case last != nil && last.failed():
		return "the last sync of " + a.String() + " failed"
	case !a.Upcoming().IsZero():
		return "a selective sync has deployed only a part of " + a.String()
	case a.problem() != "":
		return "Argo CD cannot read the sources of " + a.String()
	case !a.Spec.SyncPolicy.SelfHeals() && (meantToHeal || a.switchedOffByHand()):
		return "self-heal or automated sync of " + a.String() + " has been switched off"
	}
	return ""
}

// switchedOffByHand reports whether a person has turned self-heal or automated sync off. Either a person
// owns the field or, since a removal has no owner, the last sync was automated and the next would not be.
func (a *Application) switchedOffByHand() bool {
	policy := a.Spec.SyncPolicy
	for _, entry := range a.ManagedFields {
		owned := ownedSpec(entry)
		// A person who owns the spec itself created the Application, and so switched nothing off.
		if owned == nil || !mayBeByHand(entry) || owned.Self != nil {
			continue
		}
		switches := owned.SyncPolicy.Automated
		if switches.SelfHeal != nil || switches.Enabled != nil && !policy.automated() {
			return true
		}
	}
	last := a.Status.OperationState
	return last != nil && (last.Operation.isSelfHeal() || last.Operation.InitiatedBy.Automated && !policy.automated())
}

// DeployedAt returns when a deployer last wrote the Application's own spec, or the zero time.
func (a *Application) DeployedAt() (last time.Time) {
	for _, entry := range a.ManagedFields {
		// The application controller writes the status all the time, and may own a part of the spec that it has tidied.
		byDeployer := entry.Manager != "argocd-application-controller" && classOf(entry) == knowntools.Deployer
		if byDeployer && entry.Time != nil && entry.Time.After(last) && ownedSpec(entry) != nil {
			last = entry.Time.Time
		}
	}
	return last
}

// mayBeByHand includes an update by an unknown tool, such as a team's own console.
func mayBeByHand(entry metav1.ManagedFieldsEntry) bool {
	class := classOf(entry)
	return class == knowntools.Person ||
		class == knowntools.Unlisted && entry.Operation == metav1.ManagedFieldsOperationUpdate
}

func classOf(entry metav1.ManagedFieldsEntry) knowntools.Class {
	return knowntools.New(nil).Manager(entry.Manager, entry.Operation == metav1.ManagedFieldsOperationApply).Class
}

// specFields is the part of an entry of managedFields that tells of the spec. A field that it owns is not nil.
type specFields struct {
	Self       *struct{} `json:"."`
	SyncPolicy struct {
		Automated struct {
			Enabled  *struct{} `json:"f:enabled"`
			SelfHeal *struct{} `json:"f:selfHeal"`
		} `json:"f:automated"`
	} `json:"f:syncPolicy"`
}

// ownedSpec returns nil if the entry owns nothing in the spec.
func ownedSpec(entry metav1.ManagedFieldsEntry) *specFields {
	var owned struct {
		Spec *specFields `json:"f:spec"`
	}
	if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil {
		return nil
	}
	return owned.Spec
}
