package sandbox

import (
	"bytes"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
)

func TestOutputIsLoggedByLineAndKeptByItsEnds(t *testing.T) {
	var logged bytes.Buffer
	o := output{log: NewLog(slog.New(slog.NewTextHandler(&logged, nil)), new(atomic.Int64))}
	for _, text := range []string{"panic: ", "boom\n\n", strings.Repeat("x", 1<<20), "\nthe", " end"} {
		o.write([]byte(text))
	}
	o.flush()

	lines := strings.Split(strings.TrimSpace(logged.String()), "\n")
	if len(lines) != 3 || !strings.HasSuffix(lines[0], `"panic: boom"`) ||
		!strings.HasSuffix(lines[1], "="+strings.Repeat("x", maxLineBytes)) || !strings.HasSuffix(lines[2], `"the end"`) {
		t.Errorf("logged %.200q", lines)
	}
	want := "panic: boom\n\n" + strings.Repeat("x", keptBytes-13) + "\n...\n" + strings.Repeat("x", keptBytes-8) + "\nthe end"
	if o.String() != want {
		t.Errorf("kept %q", o.String())
	}
}
