package console

import (
	"io"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

const unruly = "é\t\x1b[2J\n\u009b\u202e"

func printTo(t *testing.T, out io.Writer, format string, bodies ...string) {
	s := &sink{Format: format}
	b := pipeline.NewBatch()
	for _, body := range bodies {
		b.Add([]byte(body))
	}
	if err := s.Open(t.Context(), pipeline.Env{Stdout: out}); err != nil {
		t.Error(err)
	} else if err := s.Write(t.Context(), b); err != nil {
		t.Error(err)
	}
}

func TestPipeGetsBytesAsTheyAre(t *testing.T) {
	var out strings.Builder
	printTo(t, &out, "text", unruly, "\xff")
	printTo(t, &out, "json", "a")
	if want := unruly + "\n\xff\n" + `{"headers":{},"body":"a"}` + "\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

// trickle takes a byte at a time, and lets other writers in between.
type trickle struct {
	mu   sync.Mutex
	text []byte
}

func (w *trickle) Write(p []byte) (int, error) {
	for _, c := range p {
		w.mu.Lock()
		w.text = append(w.text, c)
		w.mu.Unlock()
		runtime.Gosched()
	}
	return len(p), nil
}

func TestSinksDoNotMixLines(t *testing.T) {
	var out trickle
	var sinks sync.WaitGroup
	line := strings.Repeat("0123456789", 20)
	for range 8 {
		sinks.Go(func() { printTo(t, &out, "text", line) })
	}
	sinks.Wait()
	if string(out.text) != strings.Repeat(line+"\n", 8) {
		t.Errorf("got %q", out.text)
	}
}
