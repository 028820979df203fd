//go:build integration && linux

package views_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestDrainShowsProgressAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	server := newDestination(t)
	server.down.Store(true)
	shell := binary.In(t, map[string]string{"in.log": strings.Repeat(strings.Repeat("x", 999)+"\n", 30_000), "agent.toml": fmt.Sprintf(`
sources.log = { type = "taildir", paths = "in.log", channels = "queue" }
channels.queue = { type = "memory", capacity = 1000 }
sinks.web = { type = "http", channel = "queue", url = %q, max_backoff = "100ms" }
`, server.url)})

	term := openTerminal(t, shell.Dir, 120, 50, "sluice run agent.toml --drain; echo exit $?")
	term.await(`^\d+s: \S+ read, 0 delivered, 0/s \| Events are stuck in channel queue \| log has \d\d MiB left\z`)
	server.down.Store(false)
	screen := term.await(`^30,000 events read and 30,000 delivered.*\nexit 0\z`)
	if strings.Contains(screen, " read, ") || !regexp.MustCompile(`(?m)^time=\S+ level=INFO msg="delivery works again" sink=web$`).MatchString(screen) {
		t.Errorf("the line is mixed with the log or the account:\n%s", screen)
	}
}

func TestProgressStaysOutOfOtherOutput(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		sink, command string
		shows         bool
	}{
		"plain":          {"null", "sluice run agent.toml --drain", true},
		"events to file": {"console", "sluice run agent.toml --drain >events", true},
		"events here":    {"console", "sluice run agent.toml --drain", false},
		"json logs":      {"null", "sluice run agent.toml --drain --log-format json", false},
		"logs in a pipe": {"null", "sluice run agent.toml --drain 2>&1 | cat", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			count := 30
			until := "exit 0"
			if c.shows { // however late that is
				count = 1_000_000
				until = " delivered, "
			}
			shell := binary.In(t, map[string]string{"raw": "", "agent.toml": fmt.Sprintf(`
sources.numbers = { type = "seq", count = %d, rate = 10, channels = "queue" }
channels.queue.type = "memory"
sinks.out = { type = %q, channel = "queue" }
`, count, c.sink)})
			term := openTerminal(t, shell.Dir, 120, 50, "read go; "+c.command+"; echo exit $?")
			term.tmux("pipe-pane", "cat >'"+shell.Dir+"/raw'")
			term.tmux("send-keys", "Enter")
			raw := awaitMatch(t, until, func() string { return shell.Read(t, "raw") })
			if strings.Contains(raw, " delivered, ") != c.shows {
				t.Errorf("the terminal got %q", raw)
			}
		})
	}
}
