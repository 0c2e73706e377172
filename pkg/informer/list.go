package informer

import (
	"bufio"
	"context"
	"errors"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

// pageSize bounds what the server holds for one request. The client holds one object at a time.
const pageSize = 1000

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
	request := s.collection("PartialObjectMetadataList").Param("limit", strconv.Itoa(pageSize))
	if list.Continue != "" {
		request.Param("continue", list.Continue)
	}
	body, err := s.informer.client.open(s.ctx, request, idleTimeout)
	if err != nil {
		return err
	}
	defer body.close()

	list.ListMeta = metav1.ListMeta{}
	decoder := jsontext.NewDecoder(bufio.NewReaderSize(body, readSize), jsontext.AllowDuplicateNames(true))
	err = members(decoder, func(name string) error {
		switch {
		case name == "metadata":
			return json.UnmarshalDecode(decoder, &list.ListMeta)
		case name == "items" && decoder.PeekKind() == '[':
			return s.items(decoder, list)
		}
		return decoder.SkipValue()
	})
	if cause, ok := errors.AsType[causeError](err); ok {
		return cause // without the decoder's words around it
	}
	return err
}

func (s *session) items(decoder *jsontext.Decoder, list *internalversion.List) error {
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for decoder.PeekKind() != ']' {
		data, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		_, obj, _, err := s.read(data, Listed)
		if err != nil {
			return err
		}
		if obj != nil {
			list.Items = append(list.Items, obj)
		}
	}
	_, err := decoder.ReadToken()
	return err
}

// members calls visit, which must consume the value, for each member of the next object.
func members(decoder *jsontext.Decoder, visit func(name string) error) error {
	open, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	if open.Kind() != '{' {
		return errors.New("the answer is not a JSON object")
	}
	for decoder.PeekKind() != '}' {
		name, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		if err := visit(name.String()); err != nil {
			return err
		}
	}
	_, err = decoder.ReadToken()
	return err
}
