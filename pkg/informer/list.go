package informer

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

// defaultPageSize bounds what the server holds for one request. The client holds one batch at a time.
const defaultPageSize = 1000

// readSize is large because HTTP/2 acknowledges each read with a frame of its own.
const readSize = 64 << 10

var errWatchClosed = errors.New("the API server closes the watch as soon as it is open")

// list reads every page, and keeps the selected objects.
func (s *session) list(context.Context, metav1.ListOptions) (runtime.Object, error) {
	list := &internalversion.List{}
	if s.listed {
		// Every other failure has already ended the session.
		s.end(errWatchClosed)
		return nil, errWatchClosed
	}
	s.listed = true
	select {
	case s.informer.listSlots <- struct{}{}:
		defer func() { <-s.informer.listSlots }()
	case <-s.ctx.Done():
		return nil, s.ctx.Err()
	}
	if filter := s.informer.options.Filter; filter != nil {
		filter.Listing(s.watcher.namespace)
	}
	for {
		if err := s.page(list); err != nil {
			s.end(err)
			return nil, err
		}
		if list.Continue == "" {
			return list, nil
		}
	}
}

// collection starts a request for the watcher's objects.
func (s *session) collection(metadataKind string) *rest.Request {
	request := s.informer.client.request("GET", s.informer.resource, s.watcher.namespace)
	if selector := s.informer.options.LabelSelector; selector != "" {
		request.Param("labelSelector", selector)
	}
	if selector := s.informer.options.FieldSelector; selector != "" {
		request.Param("fieldSelector", selector)
	}
	if s.informer.options.MetadataOnly {
		request.SetHeader("Accept", "application/json;as="+metadataKind+";g=meta.k8s.io;v=v1,application/json")
	}
	return request
}

// page adds the next page to list. It names no resourceVersion, so the list is
// never older than the last write, whichever API server answers.
func (s *session) page(list *internalversion.List) error {
	pageSize := cmp.Or(s.informer.options.PageSize, defaultPageSize)
	request := s.collection("PartialObjectMetadataList").Param("limit", strconv.Itoa(pageSize))
	if list.Continue != "" {
		request.Param("continue", list.Continue)
	}
	body, err := s.informer.client.open(s.ctx, request)
	if err != nil {
		return err
	}
	defer body.close()

	var page *struct {
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []listItem      `json:"items"`
	}
	items := batch{session: s, kept: list.Items}
	err = json.UnmarshalRead(bufio.NewReaderSize(body, readSize), &page,
		jsontext.AllowDuplicateNames(true), json.WithUnmarshalers(json.UnmarshalFromFunc(items.add)))
	err = cmp.Or(err, items.flush()) // the filter sees what did arrive of a page that is cut short
	if cause, ok := errors.AsType[causeError](err); ok {
		return cause // without the decoder's words around it
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("the answer is not valid JSON: %w", syntax.Err)
	}
	if err != nil || page == nil {
		return cmp.Or(err, errors.New("the answer is null"))
	}
	list.ListMeta, list.Items = page.Metadata, items.kept
	return nil
}
