//go:build integration && linux

package views_test

import (
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestTopFollowsAnOutage(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	term := openTerminal(t, r.Dir, 120, 24, "sluice top")
	term.await(`\AEvents are flowing$`)
	term.await(`^COMPONENT +TYPE +CHANNELS +STATE +IN/S +OUT/S +QUEUED +FILL +LAG +FILTERED +ERRORS$`)
	term.await(`^  ↳ evens +regex_filter +- +flowing +(19|20)\d +(9\d|10\d) `)

	r.first.down.Store(true)
	r.spare.down.Store(true)
	term.await(`\AEvents are stuck in channel queue$(?s:.*)^source  numbers .* held back (?s:.*)^channel queue .* stuck +0 +0 +\d+ +([7-9]\d|100)% +\S+s `)

	term.resize(50, 24)
	term.await(`^COMPONENT +STATE +OUT/S +FILL +LAG$`)
	term.await(`^Channel queue is stuck with \d+ events, because\nsink first is failing`)
	term.resize(50, 6)
	term.await(`: 0 above, \d+ below\z`)
	term.tmux("send-keys", "-N", "40", "Down")
	term.await(`\AEvents are stuck(?s:.*)^sink    spare +failing.*\n.* 0 below\z`)

	term.resize(120, 24)
	r.agent.Kill()
	term.await(`\AThe agent is not answering`)
	r.first.down.Store(false)
	r.start(t)
	term.await(`\AEvents are flowing$`)
}

func TestTopLeavesTheTerminalAsItWas(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, way := range []string{"q", "C-c", "SIGTERM"} {
		t.Run(way, func(t *testing.T) {
			term := openTerminal(t, r.Dir, 80, 24, `echo before; modes=$(stty -g); sh -c 'echo $$ >pid; exec sluice top'
				code=$?; test "$modes" = "$(stty -g)"; echo "exit $code, modes $?"`)
			term.await(`^q quits`)
			if way == "SIGTERM" {
				pid, err := strconv.Atoi(strings.TrimSpace(r.Read(t, "pid")))
				must(t, err)
				must(t, syscall.Kill(pid, syscall.SIGTERM))
			} else {
				term.tmux("send-keys", way)
			}
			term.await(`\Abefore\nexit 0, modes 0\z`)
			if got := term.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}"); got != "0 1 1" {
				t.Errorf("alternate screen, cursor and wrapping are %s", got)
			}
		})
	}
}

func TestTopKeepsTextAsText(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.addUnrulySink(t)
	live := openTerminal(t, r.Dir, 400, 24, "sluice top")
	live.await(unrulyShown)
	if title := live.tmux("display", "-p", "#{pane_title}"); title == "owned" {
		t.Error("an error set the terminal's title")
	}

	openTerminal(t, r.Dir, 80, 40, "sluice top --once; echo exit $?").await(unrulyShown + `(?s:.*)^COMPONENT(?s:.*)^exit 0\z`)
	piped := r.Run(t, 0, "top", "data").Stdout()
	if !regexp.MustCompile(unrulyShown).MatchString(piped) || strings.Count(piped, "COMPONENT") != 1 || strings.ContainsAny(piped, "\x1b\a\r") {
		t.Errorf("into a pipe it printed %q", piped)
	}
}

func TestTopWithNoAgent(t *testing.T) {
	t.Parallel()
	got := binary.In(t, map[string]string{"agent.toml": ""}).Run(t, 1, "top")
	if !strings.Contains(got.Stderr(), "no agent is running") || got.Stdout() != "" {
		t.Errorf("it printed %q and %q", got.Stdout(), got.Stderr())
	}
}
