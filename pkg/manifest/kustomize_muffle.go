package manifest

import (
	"bytes"
	"io"
	"log"
	"os"
)

// muffler keeps kustomize's warnings, for which it has no option, out of the
// program's output. It is needed only for the deprecated fields that have no
// exact equivalent: vars, patchesStrategicMerge and patchesJson6902.
type muffler struct {
	stderr, null *os.File
	log          io.Writer
}

// muteStderr swaps os.Stderr, for as short a time as can be told from outside.
// A writer that was taken from it before is not affected.
func (m *muffler) muteStderr(mute bool) {
	switch {
	case mute && m.null == nil:
		if null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
			m.stderr, m.null, os.Stderr = os.Stderr, null, null
		}
	case !mute && m.null != nil:
		os.Stderr = m.stderr
		_ = m.null.Close()
		m.null = nil
	}
}

// filterLog drops the remarks on vars from the standard logger, and nothing else.
func (m *muffler) filterLog() {
	if m.log == nil {
		m.log = log.Writer()
		log.SetOutput(withoutVars{m.log})
	}
}

func (m *muffler) restore() {
	m.muteStderr(false)
	if m.log != nil {
		log.SetOutput(m.log)
	}
}

type withoutVars struct{ io.Writer }

func (w withoutVars) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("vars that were never replaced")) || bytes.Contains(line, []byte("MakePrimitiveReplacer")) {
		return len(line), nil
	}
	return w.Writer.Write(line)
}
