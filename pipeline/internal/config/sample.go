package config

import (
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

// CheckSample decodes a definition's sample, which must hold a table of its type, without running its Check.
func CheckSample(d pipeline.Definition) error {
	l := &loader{doc: &document{file: "sample.toml", decodeOnly: true}, options: Options{Definitions: []pipeline.Definition{d}}}
	root, ok := l.doc.parse(d.Sample)
	if !ok {
		return l.doc.err()
	}
	l.read(l.doc.table(root, ""))
	if !slices.Contains(l.types, d.Type) {
		return fmt.Errorf("it has no table [%ss.NAME] with type = %q", d.Kind, d.Type)
	}
	return l.doc.err()
}
