//go:build integration

package state

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestTheCommandListsShowsAndClears(t *testing.T) {
	t.Parallel()
	s := binary.In(t, map[string]string{"agent.toml": fromFiles + dedupe + toFiles, "a.log": "ann\nbob\n"})
	sluice := func(args ...string) string { return s.Run(t, 0, append([]string{"state"}, args...)...).Stdout() }
	p := start(t, s)
	awaitHandled(t, s, p, 2)
	binary.SameLines(t, "the list", strings.Fields(binary.Lines(sluice("list"))[1])[:5], []string{"f", "in", "-", "2", "0"})
	binary.WantText(t, sluice("show", "f"), "ann", "bob", `"expires":"`)
	binary.WantText(t, sluice("clear", "f", "--key", "ann"), "cleared 1 entry")
	s.Append(t, "a.log", "bob\nann\n")
	awaitHandled(t, s, p, 4)
	p.Kill()

	binary.WantText(t, sluice("show", "f", "--key", "bob"), "bob")
	binary.WantText(t, s.Run(t, 1, "state", "show", "g").Stderr(), `no state for a filter "g"`)
	binary.WantText(t, s.Run(t, 2, "state", "clear", "f").Stderr(), "--all")
	binary.WantText(t, sluice("clear", "f", "--all"), "cleared 2 entries")
	s.Append(t, "a.log", "bob\nbob\n")
	drain(t, s)
	binary.SameLines(t, "the output", s.Finished(t, "out"), []string{"ann", "bob", "ann", "bob"})
}

func TestTheStateOfARenamedFilterIsKeptAndNamed(t *testing.T) {
	t.Parallel()
	s := binary.In(t, map[string]string{"agent.toml": fromFiles + count + toFiles, "a.log": binary.Text(at(0, 1))})
	drain(t, s)
	s.Write(t, "agent.toml", strings.Replace(fromFiles, "['f']", "[]", 1)+toFiles)
	binary.WantText(t, drain(t, s).Stderr(), "a filter that the config no longer has", "filter=f")
	binary.WantText(t, s.Run(t, 0, "state", "list").Stdout(), "f (unused)")
	s.Write(t, "agent.toml", fromFiles+count+toFiles)
	drain(t, s, "--close-windows")
	binary.SameLines(t, "the rows", sums(s.Finished(t, "out")), []string{"1"})
}

func TestDamagedStateHoldsTheSourceUntilItIsCleared(t *testing.T) {
	t.Parallel()
	s := binary.In(t, map[string]string{"agent.toml": fromFiles + dedupe + toFiles, "a.log": "a\n"})
	drain(t, s)
	must(t, os.RemoveAll(filepath.Join(s.Dir, "data/sources/in/state/f.log")))
	s.Append(t, "a.log", "a\nb\n")
	p := start(t, s)
	p.AwaitLog("a part of the stored state is damaged or missing")
	binary.WantText(t, s.Run(t, 0, "state", "list").Stdout(), "f (damaged)")
	binary.SameLines(t, "while it is held", written(s, "out"), []string{"a"})
	s.Run(t, 0, "state", "clear", "f", "--all")
	p.Until("b is there", func() bool { return slices.Contains(written(s, "out"), "b") })
	p.Kill()
	s.Append(t, "a.log", "b\nc\n")
	drain(t, s)
	binary.SameLines(t, "the output", s.Finished(t, "out"), []string{"a", "a", "b", "c"})
}

func TestAFailedCaseHintsAtTime(t *testing.T) {
	t.Parallel()
	const config = "interceptors.f = { type = 'reduce', window = '1m', event_time = 'text' }\n"
	s := binary.In(t, map[string]string{"agent.toml": fromFiles + config + toFiles, "cases.toml": `
		[[case]]
		name = "open"
		in = ["2026-01-01T12:00:00Z", { restart = true }, { advance = "1m" }]
		out = ["a row"]
		[[case]]
		name = "ahead"
		in = ["2030-01-01T12:00:00Z", { close_windows = true }]
		out = ["a row"]`})
	binary.WantText(t, s.Run(t, 1, "test", "agent.toml").Stdout(), "{ close_windows = true }", "set now")
}
