package baseline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/driftd/driftd/internal/cluster/configmap"
	"github.com/driftd/driftd/pkg/informer"
)

const (
	configMapPrefix = "configmap:"
	// dataKey holds the text of the file.
	dataKey      = "baseline.yaml"
	fieldManager = "driftd-accept"
)

// ParseConfigMap reads a location of the form configmap:NAMESPACE/NAME. It returns nil for a file's path.
func ParseConfigMap(location string) (*types.NamespacedName, error) {
	rest, isConfigMap := strings.CutPrefix(location, configMapPrefix)
	if !isConfigMap {
		return nil, nil
	}
	namespace, name, _ := strings.Cut(rest, "/")
	if validation.IsDNS1123Label(namespace) != nil || validation.IsDNS1123Subdomain(name) != nil {
		return nil, fmt.Errorf("--baseline %q: want configmap:NAMESPACE/NAME", location)
	}
	return &types.NamespacedName{Namespace: namespace, Name: name}, nil
}

// ConfigMap is a baseline in the cluster. While the ConfigMap is absent, the baseline is empty.
type ConfigMap struct {
	types.NamespacedName
	Client corev1client.ConfigMapsGetter
}

func (c ConfigMap) location() string { return configMapPrefix + c.String() }

// Empty returns the baseline of a ConfigMap that is absent, or has not been read.
func (c ConfigMap) Empty() *Baseline { return &Baseline{path: c.location()} }

// parse reads a ConfigMap's data. It refuses one with only other keys, as its name is then likely to be a mistake.
func (c ConfigMap) parse(data map[string]string) (*Baseline, error) {
	text, found := data[dataKey]
	if !found && len(data) > 0 {
		return nil, fmt.Errorf("%s is not a baseline: it has data, but no key %s", c.location(), dataKey)
	}
	return Parse(c.location(), []byte(text))
}

func (c ConfigMap) get(ctx context.Context) (*corev1.ConfigMap, error) {
	stored, err := configmap.Get(ctx, c.Client.ConfigMaps(c.Namespace), c.Name)
	if err != nil {
		return nil, c.unreadable(err)
	}
	return stored, nil
}

func (c ConfigMap) unreadable(err error) error {
	return fmt.Errorf("read the baseline %s: %w", c.location(), err)
}

// Load implements Store.
func (c ConfigMap) Load(ctx context.Context) (*Baseline, error) {
	stored, err := c.get(ctx)
	if err != nil {
		return nil, err
	}
	return c.parse(stored.Data)
}

// Edit implements Store.
func (c ConfigMap) Edit(ctx context.Context, change func(*Baseline, bool) *Baseline) error {
	return configmap.RetryOnRace(func() error {
		stored, err := c.get(ctx)
		if err != nil {
			return err
		}
		old, err := c.parse(stored.Data)
		if err != nil {
			return err
		}
		next := change(old, stored.ResourceVersion != "")
		if next == nil {
			return nil
		}
		return c.put(ctx, stored, next)
	})
}

func (c ConfigMap) put(ctx context.Context, stored *corev1.ConfigMap, b *Baseline) error {
	if stored.Data == nil {
		stored.Data = map[string]string{}
	}
	stored.Data[dataKey] = string(b.Bytes())
	if _, err := configmap.Put(ctx, c.Client.ConfigMaps(c.Namespace), stored, fieldManager); err != nil {
		return fmt.Errorf("write the baseline %s: %w", c.location(), err)
	}
	return nil
}

// Watch calls changed with each version of the baseline, or with why it cannot be read, until ctx ends.
// Changed must not block.
func (c ConfigMap) Watch(ctx context.Context, client *informer.Client, changed func(*Baseline, error)) {
	watch := client.Start(ctx, informer.ConfigMaps, informer.Options{
		FieldSelector: "metadata.name=" + c.Name, // so that access to the one name is enough
		Handler: func(event informer.Event) {
			switch {
			case event.Name == "", errors.Is(event.Err, informer.ErrPending):
			case event.Err != nil:
				changed(nil, c.unreadable(event.Err))
			case event.Live == nil:
				changed(c.Empty(), nil)
			default:
				var stored struct{ Data map[string]string }
				_ = json.Unmarshal(event.Live.Body, &stored) // the API server has validated it
				changed(c.parse(stored.Data))
			}
		},
	})
	defer watch.Stop()
	watch.Want(informer.Selection{c.Namespace: {c.Name}})
	<-ctx.Done()
}
