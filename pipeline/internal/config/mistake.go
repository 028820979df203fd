package config

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
)

// Mistake is one thing wrong with a config.
type Mistake struct {
	File string
	// Line is 0 when the mistake belongs to no line.
	Line    int
	Message string

	// detail is the end of Message that may quote a value. Any value may be a secret in the wrong place.
	detail string
	// unreadable is [fs.ErrNotExist] or [fs.ErrPermission] if the mistake is only that a named file cannot be read.
	unreadable error
}

func (m Mistake) String() string {
	if m.Line == 0 {
		return fmt.Sprintf("%s: %s", m.File, m.Message)
	}
	return fmt.Sprintf("%s:%d: %s", m.File, m.Line, m.Message)
}

// Mistakes is all that is wrong with a config, in order of line.
type Mistakes []Mistake

func (ms Mistakes) Error() string {
	lines := make([]string, len(ms))
	for i, m := range ms {
		lines[i] = m.String()
	}
	return strings.Join(lines, "\n")
}

// Public is like Error, but names only places and keys, for readers who may not see the config's values.
func (ms Mistakes) Public() string {
	lines := make([]string, len(ms))
	for i, m := range ms {
		if m.detail != "" {
			m.Message = strings.TrimSuffix(m.Message, m.detail) + pipeline.Private(m.detail)
		}
		lines[i] = pipeline.Public(m.String())
	}
	return strings.Join(lines, "\n")
}

// Is matches [fs.ErrNotExist] and [fs.ErrPermission] if nothing is wrong except that files which the config names
// cannot be read. Such a config may become right with no edit.
func (ms Mistakes) Is(target error) bool {
	found := false
	for _, m := range ms {
		if m.unreadable == nil {
			return false
		}
		found = found || errors.Is(m.unreadable, target)
	}
	return found
}

// whyUnreadable returns [fs.ErrNotExist] or [fs.ErrPermission] if err is one of them.
func whyUnreadable(err error) error {
	for _, why := range []error{fs.ErrNotExist, fs.ErrPermission} {
		if errors.Is(err, why) {
			return why
		}
	}
	return nil
}
