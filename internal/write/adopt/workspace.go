package adopt

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"

	"github.com/driftd/driftd/internal/write/yamledit"
	"github.com/driftd/driftd/pkg/manifest"
)

// files maps absolute paths to content. Nil stands for no file.
type files map[string][]byte

// workspace is the files with some edits that have yet to be checked.
type workspace struct {
	// disk is shared by all workspaces, and remembers each file as it was first read.
	disk, base files
	open       map[string]*yamledit.File
	// replaced has the new content of files that are not YAML.
	replaced files
	// pending has the new value of each document that serves many objects. Its text is rewritten once for them all.
	pending map[*yamledit.Document]map[string]any
	// defersLists makes a List such a document. An edit that does not fit then fails the whole workspace.
	defersLists bool
	// patches has each inline patch, by its text.
	patches  map[string]*yamledit.File
	boundary *boundary
}

func (p *Plan) newWorkspace(base files) *workspace {
	return &workspace{
		disk: p.disk, base: base, boundary: p.boundary, open: map[string]*yamledit.File{},
		replaced: files{}, pending: map[*yamledit.Document]map[string]any{},
		patches: map[string]*yamledit.File{},
	}
}

// read returns a file as the base has it.
func (w *workspace) read(path string) ([]byte, error) {
	if data := w.base[path]; data != nil {
		return data, nil
	}
	if w.disk[path] == nil {
		data, err := manifest.ReadFile(path)
		if err != nil {
			return nil, err
		}
		w.disk[path] = append([]byte{}, data...)
	}
	return w.disk[path], nil
}

// document is a YAML document in a workspace.
type document struct {
	*yamledit.Document
	workspace       *workspace
	path            string
	isKustomization bool
}

// Value returns the document's content with the edits so far, which must not be modified.
func (d document) Value() map[string]any {
	if value := d.workspace.pending[d.Document]; value != nil {
		return value
	}
	return d.Document.Value()
}

// documents returns a file's documents that hold a line, as the base has it, or all of them if line is 0.
func (w *workspace) documents(path string, line int) (found []document, err error) {
	if w.open[path] == nil {
		data, err := w.read(path)
		if err != nil {
			return nil, err
		}
		f, err := yamledit.Open(data)
		if err != nil {
			return nil, err
		}
		w.open[path] = f
	}
	for _, d := range w.open[path].Documents {
		if (line == 0 || d.FirstLine <= line && line <= d.LastLine) && d.Value() != nil {
			found = append(found, document{Document: d, workspace: w, path: path})
		}
	}
	return found, nil
}

// kustomization returns the one document of a kustomization file.
func (w *workspace) kustomization(path string) (document, error) {
	found, err := w.documents(path, 0)
	if err == nil && len(found) != 1 {
		err = errors.New("its kustomization is not one YAML document")
	}
	if err != nil {
		return document{}, err
	}
	found[0].isKustomization = true
	return found[0], nil
}

// set gives the document a new value, and returns its file's path.
func (d document) set(value map[string]any) (string, error) {
	if err := d.workspace.boundary.check(d.path); err != nil {
		return "", err
	}
	if d.isKustomization || d.workspace.defersLists && value["items"] != nil {
		d.workspace.pending[d.Document] = value
		return d.path, nil
	}
	return d.path, rewrite(d.Document, value)
}

func rewrite(d *yamledit.Document, value map[string]any) error {
	before, _ := json.Marshal(d.Value()) // both were decoded from JSON
	after, _ := json.Marshal(value)
	if losesVariable(string(before), string(after)) {
		return errVariable
	}
	return d.Rewrite(value)
}

// replace gives a file that is not YAML a new content.
func (w *workspace) replace(path string, content []byte) (string, error) {
	if err := w.boundary.check(path); err != nil {
		return "", err
	}
	w.replaced[path] = content
	return path, nil
}

// result returns the base with this workspace's edits.
func (w *workspace) result() (files, error) {
	for d, value := range w.pending {
		if err := rewrite(d, value); err != nil {
			return nil, err
		}
	}
	result := maps.Clone(w.base)
	for path, f := range w.open {
		if text := f.Bytes(); result[path] != nil || !bytes.Equal(text, w.disk[path]) {
			result[path] = text
		}
	}
	maps.Copy(result, w.replaced)
	return result, nil
}
