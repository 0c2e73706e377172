package adopt

import (
	"encoding/json"
	"errors"
	"maps"

	"github.com/driftd/driftd/internal/write/yamledit"
	"github.com/driftd/driftd/pkg/manifest"
)

// files maps absolute paths to content. Nil stands for no file.
type files map[string][]byte

// only returns f's content for each of other's paths.
func (f files) only(other files) files {
	some := files{}
	for path := range other {
		some[path] = f[path]
	}
	return some
}

// workspace is the files with some edits that have yet to be checked.
type workspace struct {
	// disk is shared by all workspaces, and remembers each file as it was first read.
	disk, base files
	open       map[string]*yamledit.File
	changed    map[string]bool
	// replaced has the new content of files that are not YAML.
	replaced files
	// pending has the new value of each kustomization, whose text is rewritten once for all objects.
	pending map[string]map[string]any
	// patches has the documents of each inline patch, by its text.
	patches  map[string][]map[string]any
	boundary *boundary
}

func (p *Plan) newWorkspace(base files) *workspace {
	return &workspace{
		disk: p.disk, base: base, boundary: p.boundary, open: map[string]*yamledit.File{}, changed: map[string]bool{},
		replaced: files{}, pending: map[string]map[string]any{}, patches: map[string][]map[string]any{},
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

// file returns a file whose documents have the lines that they had in the base.
func (w *workspace) file(path string) (*yamledit.File, error) {
	if f := w.open[path]; f != nil {
		return f, nil
	}
	data, err := w.read(path)
	if err != nil {
		return nil, err
	}
	f, err := yamledit.Open(data)
	w.open[path] = f
	return f, err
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
	if value := d.workspace.pending[d.path]; value != nil {
		return value
	}
	return d.Document.Value()
}

// documents returns a file's documents that hold a line, or all of them if line is 0.
func (w *workspace) documents(path string, line int) ([]document, error) {
	f, err := w.file(path)
	if err != nil {
		return nil, err
	}
	var found []document
	for _, d := range f.Documents {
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
	if d.isKustomization {
		d.workspace.pending[d.path] = value
		return d.path, nil
	}
	return d.path, d.rewrite(value)
}

func (d document) rewrite(value map[string]any) error {
	before, _ := json.Marshal(d.Document.Value()) // both were decoded from JSON
	after, _ := json.Marshal(value)
	if losesVariable(string(before), string(after)) {
		return errVariable
	}
	if err := d.Rewrite(value); err != nil {
		return err
	}
	d.workspace.changed[d.path] = true
	return nil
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
	for path, value := range w.pending {
		d, err := w.kustomization(path)
		if err == nil {
			err = d.rewrite(value)
		}
		if err != nil {
			return nil, err
		}
	}
	result := maps.Clone(w.base)
	maps.Copy(result, w.replaced)
	for path := range w.changed {
		result[path] = w.open[path].Bytes()
	}
	return result, nil
}

// inlinePatch returns the documents of a patch's text.
func (w *workspace) inlinePatch(text string) []map[string]any {
	if _, read := w.patches[text]; !read {
		w.patches[text] = nil
		if f, err := yamledit.Open([]byte(text)); err == nil {
			for _, d := range f.Documents {
				w.patches[text] = append(w.patches[text], d.Value())
			}
		}
	}
	return w.patches[text]
}
