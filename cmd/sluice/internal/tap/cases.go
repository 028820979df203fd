package tap

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/cases"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

const leftOut = "Event %d is left out: a case cannot hold a header that is not UTF-8.\n"

// startCases writes the top of a case file, and returns the printer of its cases.
func startCases(out, notes io.Writer, d admin.Description) (printer, error) {
	if d.Kind == pipeline.KindSource {
		return startInputs(out, notes, d.Name)
	}
	if !isStep(d) {
		return nil, cli.Usagef("--cases needs a source, interceptor or selector, and %q is a %s", d.Name, d.Kind)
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
	for _, key := range []string{"files", "mounts"} { // the cases will be kept elsewhere
		paths, _ := keys[key].(harness.Keys)
		for name, path := range paths {
			if path, ok := path.(string); ok && !filepath.IsAbs(path) {
				paths[name] = filepath.Join(d.ConfigDir, path)
			}
		}
	}
	return func(out io.Writer, n int, e admin.Effect) {
		if e.Held {
			fmt.Fprint(out, "\n# The filter is on hold, so this event has no result yet. Write the right one in out.")
		}
		if !cases.WriteCase(out, fmt.Sprint(d.Name, " ", n), e) {
			fmt.Fprintf(notes, leftOut, n)
		}
	}, cases.WriteTop(out, keys)
}

// startInputs is startCases for a source. Its cases are for `sluice test`, which can record their results.
func startInputs(out, notes io.Writer, source string) (printer, error) {
	fmt.Fprintln(notes, "These cases expect nothing yet. `sluice test CONFIG FILE --record` prints them with their results.")
	return func(out io.Writer, n int, e admin.Effect) {
		if !cases.WriteInput(out, fmt.Sprint(source, " ", n), source, e.In) {
			fmt.Fprintf(notes, leftOut, n)
		}
	}, cases.WriteTop(out, nil)
}
