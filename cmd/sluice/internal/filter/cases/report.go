package cases

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
)

// Chosen reports whether the flag --case, whose value is only, selects the case of this name.
func Chosen(name, only string) bool {
	return strings.Contains(strings.ToLower(name), strings.ToLower(only))
}

// Report prints the result of each case as it comes.
type Report struct {
	Out io.Writer

	cases, failed int
}

// Add prints a case's result. It has passed if there are no differences.
func (r *Report) Add(name, place string, differences []string) {
	r.cases++
	if len(differences) == 0 {
		fmt.Fprintln(r.Out, "ok  ", cli.Printable(name))
		return
	}
	r.failed++
	fmt.Fprintf(r.Out, "FAIL %s (%s)\n", cli.Printable(name), cli.Printable(place))
	r.Detail(differences)
}

// Detail prints lines below a result. Their text is made safe to print, and cannot pass for a result.
func (r *Report) Detail(lines []string) {
	for _, line := range lines {
		text := cli.PrintableLines(strings.TrimRight(line, "\n"))
		fmt.Fprintln(r.Out, "    ", strings.ReplaceAll(text, "\n", "\n         "))
	}
}

// End prints the total, or returns it as an error if a case has failed.
func (r *Report) End() error {
	total := english.Plural(r.cases, "case", "")
	if r.failed > 0 {
		return fmt.Errorf("%d of %s failed (- expected, + actual)", r.failed, total)
	}
	_, err := fmt.Fprintln(r.Out, total, "passed")
	return err
}
