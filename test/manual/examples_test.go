//go:build integration

package manual

import (
	"path/filepath"
	"testing"

	"github.com/sluice-stream/sluice/test/binary"
)

// The page's first block of cases is run with its tutorial, in test/filters.
func TestTheCasesInTheDocsPass(t *testing.T) {
	s := binary.In(t, map[string]string{"cases.toml": blocks(t, "docs/first-filter.md", "toml")[1], "hosts.csv": ""})
	project := binary.Checkout("examples/filters/windowed-counts-rust")
	s.Run(t, 0, "filter", "build", project)
	s.Append(t, "filter.wasm", s.Read(t, filepath.Join(project, "filter.wasm")))
	wantText(t, s.Run(t, 0, "filter", "test").Stdout(), "1 case passed")
}
