package check

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/detect/scan"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// hideOtherSecrets has the findings hide the values of Secrets that were not compared, if the comparison is narrowed
// or stands for the cluster. It reads those only if a finding shows text, so a clean check costs no more.
func (c *Comparison) hideOtherSecrets(ctx context.Context) error {
	if c.options.Engine.Select == nil && !c.options.InOneNamespace && !c.options.CoversCluster {
		return nil
	}
	namespaces := sets.New[string]()
	for _, o := range c.Engine.Report().Objects {
		if showsText(o) {
			namespaces.Insert(o.Namespace)
		}
	}
	if len(namespaces) == 0 {
		return nil
	}
	if err := c.readSecrets(ctx, namespaces); err != nil {
		return err
	}
	c.Engine.MaskAgain()
	c.Engine.AwaitQueued(ctx)
	return nil
}

func showsText(o *report.Object) bool {
	var values []json.RawMessage
	for _, f := range o.Fields {
		values = append(values, f.Desired, f.Live)
	}
	for _, t := range o.Tolerated {
		if t.Acceptance != nil {
			values = append(values, t.Acceptance.Desired, t.Acceptance.Live)
		}
	}
	return slices.ContainsFunc(values, func(value json.RawMessage) bool {
		return bytes.ContainsRune(value, '"') && !bytes.Equal(value, secret.HiddenJSON())
	})
}

// readSecrets reads the Secrets that the identity may: all of them if the sources
// cover the cluster, or else those in the given namespaces.
func (c *Comparison) readSecrets(ctx context.Context, namespaces sets.Set[string]) error {
	list := func(namespace string) error {
		learn := func(id object.ID, content []byte) { c.Engine.Secrets().Read(id, content) }
		return scan.ListSecrets(ctx, c.options.Engine.Client, namespace, learn)
	}
	if c.options.CoversCluster {
		if err := list(informer.AllNamespaces); informer.Reason(err) != informer.ReasonForbidden {
			return err
		}
	}
	for _, namespace := range sets.List(namespaces.Delete("")) {
		if err := list(namespace); err != nil && informer.Reason(err) != informer.ReasonForbidden {
			return err
		}
	}
	return nil
}
