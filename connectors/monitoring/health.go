package monitoring

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/status"
)

// serveVerdict answers "ok" or otherwise, and then with a line for each problem.
func serveVerdict(w http.ResponseWriter, ok bool, otherwise string, problems []status.Problem) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if ok {
		fmt.Fprintln(w, "ok")
	} else {
		w.WriteHeader(http.StatusServiceUnavailable)
		fmt.Fprintln(w, otherwise)
	}
	for _, p := range problems {
		who := fmt.Sprintf("%s %q", p.Kind, p.Name)
		if p.Source != "" {
			who += fmt.Sprintf(" of source %q", p.Source)
		}
		fmt.Fprintf(w, "%s: %s\n", who, oneLine(p.Reason))
	}
}

// oneLine makes a reason safe for a terminal. It may quote a server or a filter.
func oneLine(reason string) string {
	return strings.Map(func(r rune) rune {
		if strconv.IsGraphic(r) {
			return r
		}
		return ' '
	}, strings.ReplaceAll(reason, "\n", "; "))
}
