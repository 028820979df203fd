package step

import (
	"fmt"

	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

const (
	maxPathBytes = 4 << 10
	// maxPaths bounds the paths that are remembered, since a guest may make them from its events.
	maxPaths = 1024
)

// paths holds compiled paths by their text.
type paths map[string]*document.Path

func (p *paths) compile(text []byte) (*document.Path, error) {
	if path, known := (*p)[string(text)]; known {
		return path, nil
	}
	if len(text) > maxPathBytes {
		return nil, fmt.Errorf("a path has %d bytes; the limit is %d", len(text), maxPathBytes)
	}
	path, err := expression.ParseField(string(text))
	if err != nil {
		return nil, err
	}
	if *p == nil || len(*p) == maxPaths {
		*p = paths{}
	}
	(*p)[string(text)] = &path
	return &path, nil
}
