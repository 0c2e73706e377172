package applyset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/driftd/driftd/internal/cluster/configmap"
	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// maxConflicts bounds the retries of one write against other writers.
const maxConflicts = 10

// parent is the ConfigMap that records where a set's members may be, and holds its lock.
type parent struct {
	set        membership.Set
	configMaps dynamic.ResourceInterface
}

func (w *Writer) parent() parent {
	resource := corev1.SchemeGroupVersion.WithResource("configmaps")
	return parent{w.set, dynamic.New(w.objects.Client()).Resource(resource).Namespace(w.set.Namespace)}
}

func (p parent) String() string {
	return object.ID{Kind: "ConfigMap", Namespace: p.set.Namespace, Name: p.set.ParentName()}.String()
}

// read returns the parent's version and annotations, which are empty if it does not exist.
func (p parent) read(ctx context.Context) (version string, annotations map[string]string, err error) {
	live, err := p.configMaps.Get(ctx, p.set.ParentName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", nil, nil
	}
	if err != nil {
		return "", nil, remediate.Explain(err)
	}
	annotations = live.GetAnnotations()
	isDriftds := annotations[membership.ToolingAnnotation] == membership.Tooling
	if !isDriftds || live.GetLabels()[membership.IDLabel] != p.set.ID() {
		return "", nil, &remediate.Error{
			Code: http.StatusUnprocessableEntity, Message: "it exists, and is not the parent of a set of driftd's",
		}
	}
	return live.GetResourceVersion(), annotations, nil
}

// patch returns client-go's own error.
func (p parent) patch(ctx context.Context, style types.PatchType, manager string, patch any) error {
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: manager}
	if style == types.ApplyPatchType {
		options.Force = new(true)
	}
	_, err = p.configMaps.Patch(ctx, p.set.ParentName(), style, body, options)
	return err
}

// apply writes the annotations over exactly this version of the parent, which it creates if the version is "".
func (p parent) apply(ctx context.Context, manager, version string, annotations map[string]string) error {
	return p.patch(ctx, types.ApplyPatchType, manager, metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{
			Name: p.set.ParentName(), ResourceVersion: cmp.Or(version, remediate.NeverCurrent),
			Labels: map[string]string{membership.IDLabel: p.set.ID()}, Annotations: annotations,
		},
	})
}

// record makes the parent list the kinds and namespaces of these objects, and with
// keep also those that it lists already. It writes only if that changes something.
func (p parent) record(ctx context.Context, members []object.ID, keep bool) error {
	err := remediate.ErrChanged
	for attempt := 0; attempt < maxConflicts && errors.Is(err, remediate.ErrChanged); attempt++ {
		err = p.recordOnce(ctx, members, keep)
	}
	if err != nil {
		return fmt.Errorf("record the set in %s: %w", p, err)
	}
	return nil
}

func (p parent) recordOnce(ctx context.Context, members []object.ID, keep bool) error {
	version, was, err := p.read(ctx)
	if err != nil {
		return err
	}
	var record membership.Record
	if keep {
		record = membership.Parse(was)
	}
	for _, id := range members {
		if !slices.Contains(record.Kinds, id.GroupKind()) {
			record.Kinds = append(record.Kinds, id.GroupKind())
		}
		if id.Namespace != "" && id.Namespace != p.set.Namespace {
			record.Namespaces = append(record.Namespaces, id.Namespace)
		}
	}
	annotations := record.Annotations()
	if version != "" && maps.Equal(annotations, membership.Parse(was).Annotations()) {
		return nil
	}
	err = p.apply(ctx, remediate.ApplyManager, version, annotations)
	if configmap.IsRace(err) {
		return remediate.ErrChanged
	}
	return remediate.Explain(err)
}
