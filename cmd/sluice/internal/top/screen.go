package top

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/top/live"
)

const (
	// enter switches to the alternate screen, with no cursor and no wrapping. leave switches back.
	enter = "\x1b[?1049h\x1b[?25l\x1b[?7l"
	leave = "\x1b[?7h\x1b[?25h\x1b[?1049l"

	home      = "\x1b[H"
	eraseLine = "\x1b[2K"
)

// screen is a terminal that shows a view.
type screen struct {
	out     *os.File
	view    live.View
	failure error // of the latest request for a view
	scroll  int
}

type answer struct {
	view live.View
	err  error
}

// watch shows views until the user quits, and then leaves the terminal as it was. It outlasts the agent's restarts.
func watch(ctx context.Context, out *os.File, first live.View, fetch func(context.Context) (live.View, error)) (err error) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)

	keys := make(chan byte)
	if in := int(os.Stdin.Fd()); term.IsTerminal(in) {
		before, rawErr := term.MakeRaw(in)
		if rawErr != nil {
			return fmt.Errorf("read keys from the terminal: %w", rawErr)
		}
		defer func() { err = errors.Join(err, term.Restore(in, before)) }()
		go readKeys(keys)
	}
	fmt.Fprint(out, enter)
	defer fmt.Fprint(out, leave)

	// Asking has its own goroutine, so that keys work while the agent hangs.
	answers := make(chan answer, 1)
	ask := func() {
		view, err := fetch(ctx)
		answers <- answer{view, err}
	}
	time.AfterFunc(interval, ask)

	s := screen{out: out, view: first}
	for {
		if err := s.draw(); err != nil {
			return err
		}
		select {
		case a := <-answers:
			s.failure = a.err
			if a.err == nil {
				s.view = a.view
			}
			time.AfterFunc(interval, ask)
		case key := <-keys:
			switch key {
			case 'q', 'Q', 'C' & 0x1f, 'D' & 0x1f:
				return nil
			case 'k', 'A': // an arrow key's sequence ends in a capital
				s.scroll--
			case 'j', 'B':
				s.scroll++
			}
		case <-resized:
		case <-ctx.Done():
			return nil
		}
	}
}

// readKeys ends with the process: a read from a terminal cannot be cancelled.
func readKeys(keys chan<- byte) {
	key := make([]byte, 1)
	for {
		if _, err := os.Stdin.Read(key); err != nil {
			return
		}
		keys <- key[0]
	}
}

func (s *screen) draw() error {
	width, height, err := term.GetSize(int(s.out.Fd()))
	if err != nil || width < 1 || height < 1 { // as on a serial line
		width = 80
		height = 24
	}
	lines := render(s.view, width)
	if s.failure != nil {
		for i := range lines {
			lines[i].style = styles[live.Quiet]
		}
		lastSeen := s.view.Time.Local().Format(time.TimeOnly)
		lines[0] = line{"The agent is not answering. This is how it stood at " + lastSeen + ".", bold + styles[live.Bad]}
		lines[1].text = cli.Printable(s.failure.Error())
	}

	// The verdict and the help stay, and the rest scrolls between them.
	room := max(height-2, 0)
	help := "q quits"
	hidden := max(len(lines)-1-room, 0)
	s.scroll = min(max(s.scroll, 0), hidden)
	if hidden > 0 {
		help = fmt.Sprintf("q quits, ↑↓ scroll: %d above, %d below", s.scroll, hidden-s.scroll)
	}
	shown := make([]line, room+2)
	copy(shown[1:], lines[1+s.scroll:])
	shown[0] = lines[0]
	shown[room+1] = line{help, styles[live.Quiet]}

	rows := make([]string, height)
	plain := os.Getenv("NO_COLOR") != ""
	for i, l := range shown[:height] {
		text := runewidth.Truncate(l.text, width, "…")
		if !plain {
			text = l.style + text + reset
		}
		rows[i] = eraseLine + text
	}
	_, err = fmt.Fprint(s.out, home+strings.Join(rows, "\r\n"))
	return err
}
