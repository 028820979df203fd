package step

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// maxEditorBytes bounds the memory that the editor may take for one step. A few bytes of output can cost it much more,
// as when a far index pads an array, or a large body is printed after each edit.
const maxEditorBytes = 256 << 20

var errEditorMemory = fmt.Errorf("took more than %d MiB to edit the fields of one event; "+
	"edit fewer, or read the body less often between edits", maxEditorBytes>>20)

// The methods in this file take the current event, or one that the step has emitted. An error is the step's fault.

// Field returns the JSON text of a field, or nil if it is missing. It is valid until the step ends.
func (s *Steps) Field(e pipeline.Event, path []byte) (document.Value, error) {
	root, compiled, err := s.locate(e, path)
	if err != nil {
		return nil, err
	}
	return root.Find(*compiled).Value(), nil
}

// SetField sets a field to a JSON value.
func (s *Steps) SetField(e pipeline.Event, path, value []byte) error {
	s.Charge(len(path) + len(value))
	root, compiled, err := s.locate(e, path)
	if err != nil {
		return err
	}
	if !jsonscan.Valid(value) {
		return fmt.Errorf("the value for the field %s is not valid JSON", path)
	}
	_, err = root.Set(*compiled, bytes.TrimSpace(value))
	return err
}

// SetFieldText sets a field to a string.
func (s *Steps) SetFieldText(e pipeline.Event, path, text []byte) error {
	s.Charge(len(path) + len(text))
	root, compiled, err := s.locate(e, path)
	if err != nil {
		return err
	}
	_, err = root.Set(*compiled, root.Quote(text))
	return err
}

// RemoveField removes a field, if it is there.
func (s *Steps) RemoveField(e pipeline.Event, path []byte) error {
	s.Charge(len(path))
	root, compiled, err := s.locate(e, path)
	if err != nil {
		return err
	}
	root.Remove(*compiled)
	return nil
}

// IsJSON reports whether the body is valid JSON.
func (s *Steps) IsJSON(e pipeline.Event) bool {
	_, err := s.document(e)
	return err == nil
}

// Body is e.Body for an event whose fields may have been edited. It counts the cost of printing them.
func (s *Steps) Body(e pipeline.Event) []byte {
	s.checkEditor()
	return e.Body()
}

func (s *Steps) locate(e pipeline.Event, path []byte) (root document.Field, _ *document.Path, _ error) {
	compiled, err := s.paths.compile(path)
	if err != nil {
		return root, nil, err
	}
	root, err = s.document(e)
	if errors.Is(err, document.ErrNotJSON) {
		if breakage := document.Breakage(e.Body()); breakage != nil {
			err = breakage
		}
		return root, nil, fmt.Errorf("cannot use the field %s: %w", path, err)
	}
	return root, compiled, err
}

func (s *Steps) document(e pipeline.Event) (document.Field, error) {
	s.checkEditor()
	if err := s.Err(); err != nil {
		return document.Field{}, err
	}
	return document.Of(e)
}

// checkEditor fails the step if it has made the editor take too much memory.
func (s *Steps) checkEditor() {
	if s.current.memory == 0 {
		s.current.memory = s.run.batch.Memory()
	} else if s.editorBytes() > maxEditorBytes {
		s.exceed(errEditorMemory)
	}
}

// editorBytes returns how much the batch has grown since the step first used a field.
func (s *Steps) editorBytes() int {
	if s.current.memory == 0 {
		return 0
	}
	return s.run.batch.Memory() - s.current.memory
}
