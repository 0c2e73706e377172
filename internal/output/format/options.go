package format

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/report"
)

// Options says how to write a report.
type Options struct {
	FailOn FailOn
	// Locate returns the path from the working folder, with forward slashes, of a file that a
	// source in the report names. It returns "" for one that is not on disk. It may be nil.
	Locate func(file string) string
	// Version is driftd's own.
	Version string
	// Several is set if a list of clusters was asked for, however short it is.
	Several bool
	Text    text.Options
}

// place is a line of a file on disk. The zero value is nowhere.
type place struct {
	file string
	line int
}

func (o Options) place(source string) place {
	file := report.SourceFile(source)
	if o.Locate == nil || file == "" {
		return place{}
	}
	line, _ := strconv.Atoi(strings.TrimPrefix(source[len(file):], ":")) // 0 if the whole file is meant
	return place{o.Locate(file), line}
}

// source returns a source with its file's path from the working folder, if it is on disk.
func (o Options) source(source string) string {
	p := o.place(source)
	if p.file != "" && p.line > 0 {
		return p.file + ":" + strconv.Itoa(p.line)
	}
	return cmp.Or(p.file, source)
}

// relocated returns a copy of the report whose sources are relative to the working folder.
func (o Options) relocated(r *report.Report) *report.Report {
	moved := *r
	moved.Objects, moved.Errors, moved.Skipped = nil, nil, nil
	for _, original := range r.Objects {
		object := *original
		object.Source, object.Fields = o.source(object.Source), nil
		for _, f := range original.Fields {
			f.Source = o.source(f.Source)
			object.Fields = append(object.Fields, f)
		}
		moved.Objects = append(moved.Objects, &object)
	}
	for _, e := range r.Errors {
		e.Source = o.source(e.Source)
		moved.Errors = append(moved.Errors, e)
	}
	for _, s := range r.Skipped {
		s.Source = o.source(s.Source)
		moved.Skipped = append(moved.Skipped, s)
	}
	return &moved
}

func leftOut(count int, things string) string {
	return fmt.Sprintf("%d more %s do not fit here. --output json has them all.", count, things)
}
