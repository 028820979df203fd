//go:build integration

package faults

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

const statelessKeys = `params.declare = 0, params.job = "stamp"`

func TestARunOfBadLinesHoldsNoSource(t *testing.T) {
	t.Parallel()
	good := binary.Numbered("good %d", 0, 100)
	for name, c := range map[string]struct {
		onError       string
		before        []string
		bad, lettered int
	}{
		"in the middle":      {"dead_letter", good, 1500, 1500},
		"at the start":       {"dead_letter", nil, 30, 30},
		"dropped on purpose": {"drop", nil, 1500, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lines := slices.Concat(c.before, binary.Numbered("panic %d", 0, c.bad), good)
			sh := withVolatileFilter(t, statelessKeys+`, on_error = "`+c.onError+`"`, lines...)
			sh.Run(t, 0, "run", "agent.toml", "--drain")
			binary.SameLines(t, "the good lines", sh.Finished(t, "out"), slices.Concat(c.before, good))
			if letters := countLetters(t, sh); letters != c.lettered {
				t.Errorf("%d dead letters, want %d", letters, c.lettered)
			}
		})
	}
}

func TestABrokenNewModuleIsHeldAndATapShowsWhatWaits(t *testing.T) {
	t.Parallel()
	lines := binary.Numbered("line %d", 0, 31)
	sh := withVolatileFilter(t, statelessKeys, lines[0])
	sound := sh.Read(t, "agent.toml")
	p := startAgent(t, sh)
	awaitCommit(t, sh, p, 1)

	sh.Write(t, "agent.toml", strings.Replace(sound, "stamp", "broken", 1))
	sh.Run(t, 0, "reload", "agent.toml")
	sh.Append(t, "in.log", binary.Text(lines[1:]...))
	awaitHealth(p, "its source is held back")
	binary.WantText(t, sh.Run(t, 0, "tap", "agent.toml", "step", "--events", "30").Stdout(), "line 1\n", "line 30\n", "(held)")
	binary.WantText(t, sh.Run(t, 0, "tap", "agent.toml", "in", "--events", "30").Stdout(), "line 30\n")

	sh.Write(t, "agent.toml", sound)
	sh.Run(t, 0, "reload", "agent.toml")
	awaitCommit(t, sh, p, len(lines))
	p.Stop()
	binary.SameLines(t, "the output", sh.Finished(t, "out"), lines)
}
