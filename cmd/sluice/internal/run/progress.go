package run

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/top/live"
	"github.com/sluice-stream/sluice/pipeline/agent"
)

// progressEvery is half the wait for the first line, so a short drain shows none.
const progressEvery = 500 * time.Millisecond

// progress is a line at the foot of the terminal.
type progress struct {
	mu    sync.Mutex
	drawn bool
}

// showProgress shows a line that says how a drain is going, if text logs go to a terminal. Calling stop erases it.
// It changes log in place, since the agent already has that logger, so that each record first erases the line.
func showProgress(cmd *cobra.Command, log *slog.Logger, status func() agent.Status) (stop func()) {
	drain, _ := cmd.Flags().GetBool("drain") // a command without the flag does not drain
	_, isJSON := log.Handler().(*slog.JSONHandler)
	if !drain || isJSON || !isTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	p := new(progress)
	*log = *slog.New(wipingHandler{log.Handler(), p})

	ctx, cancel := context.WithCancel(context.Background())
	var drawing sync.WaitGroup
	drawing.Go(func() {
		var watcher live.Watcher
		measured := false
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(progressEvery):
			}
			view := watcher.See(status())
			if measured && !slices.ContainsFunc(view.Nodes, usesTerminal) {
				p.draw(progressLine(view))
			}
			measured = len(view.Nodes) > 0 // a rate takes two samples
		}
	})
	return func() {
		cancel()
		drawing.Wait()
		p.mu.Lock()
		defer p.mu.Unlock()
		p.wipe()
	}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// usesTerminal reports whether events may be printed or typed where the line would be. Those in a pipe often end
// up there too.
func usesTerminal(n *live.Node) bool {
	if n.Type == "console" {
		info, err := os.Stdout.Stat()
		return err != nil || !info.Mode().IsRegular()
	}
	return n.Type == "stdin" && isTerminal(os.Stdin)
}

func progressLine(v live.View) string {
	t := v.Total
	read := live.Short(float64(t.Read))
	delivered := live.Short(float64(t.Delivered))
	parts := []string{fmt.Sprintf("%s read, %s delivered, %s/s", read, delivered, live.Short(t.Out))}
	if v.Level != live.OK {
		parts = append(parts, v.Verdict)
	}
	for _, n := range v.Nodes {
		if n.Lag != "" {
			parts = append(parts, fmt.Sprintf("%s has %s left", n.Name, n.Lag))
		}
	}
	return cli.Printable(v.Uptime + ": " + strings.Join(parts, " | "))
}

func (p *progress) draw(line string) {
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || width < 2 {
		width = 80
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprint(os.Stderr, wipeLine+runewidth.Truncate(line, width-1, "…")) // a full row would wrap
	p.drawn = true
}

const wipeLine = "\r\x1b[K"

// wipe is called with mu held.
func (p *progress) wipe() {
	if p.drawn {
		fmt.Fprint(os.Stderr, wipeLine)
	}
	p.drawn = false
}

type wipingHandler struct {
	slog.Handler
	line *progress
}

func (h wipingHandler) Handle(ctx context.Context, record slog.Record) error {
	h.line.mu.Lock()
	defer h.line.mu.Unlock()
	h.line.wipe()
	return h.Handler.Handle(ctx, record)
}

func (h wipingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return wipingHandler{h.Handler.WithAttrs(attrs), h.line}
}

func (h wipingHandler) WithGroup(name string) slog.Handler {
	return wipingHandler{h.Handler.WithGroup(name), h.line}
}
