package tap

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/cases"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// startCases writes the top of a case file, and returns the printer of its cases.
func startCases(out, notes io.Writer, d admin.Description) (printer, error) {
	if !isStep(d) {
		return nil, cli.Usagef("--cases needs an interceptor or selector, and %q is a %s", d.Name, d.Kind)
	}
	keys, err := harness.WasmKeys(d)
	if err != nil {
		return nil, err
	}
	if d.Stateful {
		fmt.Fprintln(notes, "This filter keeps state, and each case starts without any: some may not pass as they are.")
	}
	if keys["env"] != nil {
		fmt.Fprintln(notes, "The filter's env is left out, since it may hold secrets.")
	}
	delete(keys, "env")
	delete(keys, "module")
	for _, key := range []string{"files", "mounts"} { // the cases will be kept elsewhere
		paths, _ := keys[key].(harness.Keys)
		for name, path := range paths {
			if path, ok := path.(string); ok && !filepath.IsAbs(path) {
				paths[name] = filepath.Join(d.ConfigDir, path)
			}
		}
	}
	return func(out io.Writer, n int, e admin.Effect) {
		if !cases.WriteCase(out, fmt.Sprint(d.Name, " ", n), e) {
			fmt.Fprintf(notes, "Event %d is left out: a case cannot hold a header that is not UTF-8.\n", n)
		}
	}, cases.WriteTop(out, keys)
}
