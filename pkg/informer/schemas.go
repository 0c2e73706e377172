package informer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/pkg/compare"
)

const (
	concurrentDocuments = 8
	indexPath           = "/openapi/v3"
)

// Schemas fetches the OpenAPI v3 documents of the groups in use, and again only
// when they change. It is not safe for concurrent use.
type Schemas struct {
	client *Client
	known  map[schema.GroupVersionKind]knownSchema
}

type knownSchema struct {
	// url holds a hash of the document's content.
	url    string
	schema *compare.Schema
}

// NewSchemas returns an empty cache.
func (c *Client) NewSchemas() *Schemas {
	return &Schemas{client: c, known: map[schema.GroupVersionKind]knownSchema{}}
}

// Get returns the last schema loaded for a kind, or nil. The pointer changes only with the document.
func (s *Schemas) Get(kind schema.GroupVersionKind) *compare.Schema { return s.known[kind].schema }

// Load brings these kinds up to date and forgets all others. It returns the error,
// which may be ErrNoSchema, of each kind that failed; that kind keeps the schema it had.
func (s *Schemas) Load(ctx context.Context, kinds []schema.GroupVersionKind) map[schema.GroupVersionKind]error {
	wanted := sets.New(kinds...)
	maps.DeleteFunc(s.known, func(kind schema.GroupVersionKind, _ knownSchema) bool { return !wanted.Has(kind) })
	failed := map[schema.GroupVersionKind]error{}
	if len(kinds) == 0 {
		return failed
	}
	index, err := s.index(ctx)
	outdated := map[string][]schema.GroupVersionKind{}
	for _, kind := range kinds {
		path := documentPath(kind.GroupVersion())
		switch address, listed := index[path]; {
		case err != nil:
			failed[kind] = err
		case !listed:
			failed[kind] = ErrNoSchema
		case address != s.known[kind].url:
			outdated[path] = append(outdated[path], kind)
		}
	}

	var mu sync.Mutex
	answered := time.Now()
	var group errgroup.Group
	group.SetLimit(concurrentDocuments)
	for path, kinds := range outdated {
		group.Go(func() error {
			mu.Lock()
			silent := time.Since(answered) >= idleTimeout
			mu.Unlock()
			var schemas map[schema.GroupVersionKind]*compare.Schema
			// A silent server is not waited for again for each further document.
			err := explainSchemas(indexPath+"/"+path, s.client.explain(ctx, errSilent))
			if !silent {
				schemas, err = s.fetch(ctx, path, index[path], kinds)
			}
			mu.Lock()
			defer mu.Unlock()
			if !errors.Is(err, errSilent) {
				answered = time.Now()
			}
			for _, kind := range kinds {
				switch {
				case err != nil:
					failed[kind] = err
				case schemas[kind] == nil:
					failed[kind] = ErrNoSchema
				default:
					s.known[kind] = knownSchema{index[path], schemas[kind]}
				}
			}
			return nil
		})
	}
	_ = group.Wait() // each failure is in failed
	return failed
}

// index returns the URL of each document, by its path.
func (s *Schemas) index(ctx context.Context) (map[string]string, error) {
	data, err := s.read(ctx, indexPath, "")
	if err != nil {
		return nil, err
	}
	var index struct {
		Paths map[string]struct{ ServerRelativeURL string }
	}
	if err := json.Unmarshal(data, &index); err != nil {
		return nil, explainSchemas(indexPath, causeError{ReasonServerError, err})
	}
	urls := map[string]string{}
	for path, document := range index.Paths {
		urls[path] = document.ServerRelativeURL
	}
	return urls, nil
}

func (s *Schemas) fetch(
	ctx context.Context, path, address string, kinds []schema.GroupVersionKind,
) (map[schema.GroupVersionKind]*compare.Schema, error) {
	var hash string
	if parsed, err := url.Parse(address); err == nil {
		hash = parsed.Query().Get("hash")
	}
	path = indexPath + "/" + path
	data, err := s.read(ctx, path, hash)
	if err != nil {
		return nil, err
	}
	schemas, err := compare.ParseSchemas(data, kinds)
	if err != nil {
		return nil, explainSchemas(path, causeError{ReasonServerError, err})
	}
	return schemas, nil
}

// read fails after idleTimeout without data. It has no overall deadline, as a link may be slow.
func (s *Schemas) read(ctx context.Context, path, hash string) ([]byte, error) {
	request := s.client.rest.Get().AbsPath(path).SetHeader("Accept", "application/json").Timeout(0)
	if hash != "" {
		request.Param("hash", hash)
	}
	data, err := s.client.readAll(ctx, request)
	if err != nil {
		return nil, explainSchemas(path, err)
	}
	return data, nil
}

func explainSchemas(path string, err error) error {
	err = fmt.Errorf("read the schemas at %s: %w", path, err)
	if Reason(err) == ReasonUnknownKind {
		return causeError{ReasonAPIUnavailable, err} // this 404 is the document's, not a kind's
	}
	return err
}

func documentPath(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return "api/" + gv.Version
	}
	return "apis/" + gv.String()
}
