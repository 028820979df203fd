//go:build integration

package faults

import (
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

const (
	tailed = "sources.in = { type = 'taildir', paths = 'in.log', poll_interval = '10ms', channels = 'c' }\n"
	// filtered tails in.log through the interceptor "parse", which is failing or passing.
	filtered = "sources.in = { type = 'taildir', paths = 'in.log', poll_interval = '10ms', interceptors = 'parse', channels = 'c' }\n" +
		"channels.c.type = 'file'\n"
	failing = "interceptors.parse = { type = 'json_extract', headers = { a = 'a' }, required = true }\n"
	passing = "interceptors.parse = { type = 'timestamp' }\n"
)

// deadLettered returns a stopped agent, all of whose lines the interceptor "parse" has failed.
func deadLettered(t *testing.T, lines []string, sink string) binary.Shell {
	s := binary.In(t, map[string]string{"in.log": binary.Text(lines...), "agent.toml": filtered + failing + sink})
	drain(t, s)
	return s
}

func TestAReplayNeverPassesOffACutEventAsWhole(t *testing.T) {
	t.Parallel()
	to := newReceiver(t, nil)
	s := binary.In(t, map[string]string{
		"in.log":     "short\n" + strings.Repeat("x", 2<<20) + "\n",
		"agent.toml": tailed + "channels.c.type = 'memory'\nsinks.out = { type = 'http', channel = 'c', format = 'json', url = '" + to.URL + "' }",
	})
	s.Run(t, 0, "run", "agent.toml", "--drain")
	s.Run(t, 1, "dlq", "replay", "agent.toml")
	if got := binary.Text(to.received()...); strings.Contains(got, "xxx") || countLetters(t, s) != 1 {
		t.Fatalf("%d bytes arrived, and %d letters are left", len(got), countLetters(t, s))
	}
	s.Run(t, 0, "dlq", "replay", "agent.toml", "--cut")
	if got := binary.Text(to.received()...); !strings.Contains(got, "xxx") || !strings.Contains(got, `"dead_letter.cut":"true"`) {
		t.Errorf("the part arrived as %.200q", got)
	}
}

func TestAReplayedLetterKeepsItsRoutes(t *testing.T) {
	t.Parallel()
	private := newReceiver(t, nil)
	public := newReceiver(t, nil)
	config := `
		sources.in = { type = "taildir", paths = "in.log", interceptors = ["route", "parse"], channels = ["private", "public"] }
		interceptors.route = { type = "wasm", module = "filter.wasm" }
		channels = { private.type = "memory", public.type = "memory" }` + private.sink("private", "private") + public.sink("public", "public")
	s := binary.In(t, map[string]string{"in.log": "secret\nplain\n", "filter.wasm": routingModule(t), "agent.toml": config + failing})
	drain(t, s)
	s.Run(t, 1, "dlq", "replay", "agent.toml") // they fail again, and the new letters have the routes too
	s.Write(t, "agent.toml", config+passing)
	s.Run(t, 0, "dlq", "replay", "agent.toml")
	binary.SameLines(t, "private", sorted(private.received()), []string{"plain", "secret"})
	binary.SameLines(t, "public", public.received(), []string{"plain"})
}

func TestAFullStoreIsMendedAsItsLogAdvises(t *testing.T) {
	t.Parallel()
	to := newReceiver(t, nil)
	want := binary.Numbered(strings.Repeat("x", 100)+" %06d", 0, 20_000)
	rest := "dead_letters.max_bytes = '1MiB'" + to.sink("out", "c") + monitored
	s := binary.In(t, map[string]string{"in.log": binary.Text(want...), "agent.toml": filtered + failing + rest})
	p := startAgent(t, s)
	p.Until("the store is full", func() bool { return strings.Contains(healthOf(p), "sluice dlq replay") })
	s.Write(t, "agent.toml", filtered+passing+rest)
	s.Run(t, 0, "reload", "agent.toml")
	s.Run(t, 0, "dlq", "replay", "agent.toml")
	s.Run(t, 0, "dlq", "replay", "agent.toml") // on a busy machine the last letters of the old filter come late
	to.await(p, len(want))
	p.Stop()
	binary.SameLines(t, "the destination", sorted(to.received()), want)
}

func TestAStopDoesNotWaitForAReplayToASinkThatIsDown(t *testing.T) {
	t.Parallel()
	to := newReceiver(t, down)
	rest := "agent.shutdown_timeout = '100ms'" + to.sink("out", "c")
	s := deadLettered(t, binary.Numbered("event %06d", 0, 5), rest)
	s.Write(t, "agent.toml", strings.Replace(filtered, "'file'", "'memory'", 1)+passing+rest)
	p := startAgent(t, s)
	replay := s.Start(t, "dlq", "replay", "agent.toml")
	replay.AwaitLog("so far: replayed 0")
	s.Run(t, 0, "reload", "agent.toml")
	s.Run(t, 0, "dlq", "purge", "agent.toml", "--reason", "no such reason")
	p.Stop()
	if code := replay.Wait(); code != 1 {
		t.Errorf("the replay exited with %d", code)
	}
	to.set(nil)
	s.Run(t, 0, "dlq", "replay", "agent.toml")
	binary.SameLines(t, "the destination", to.received(), binary.Numbered("event %06d", 0, 5))
}

func TestAStopDoesNotWaitForASinksOwnLettersWhileItIsDown(t *testing.T) {
	t.Parallel()
	to := newReceiver(t, func(body string) int {
		if strings.Contains(body, "bad") {
			return http.StatusBadRequest
		}
		return http.StatusOK
	})
	s := binary.In(t, map[string]string{"in.log": "good\nbad\n", "agent.toml": tailed + "channels.c.type = 'file'" + to.sink("out", "c")})
	p := startAgent(t, s)
	awaitLetters(t, s, p, 1)
	to.set(down)
	before := to.attempts()
	replay := s.Start(t, "dlq", "replay", "agent.toml")
	p.Until("the replay has failed once", func() bool { return to.attempts() > before })
	p.Stop()
	replay.Wait()
	to.set(nil)
	s.Run(t, 0, "dlq", "replay", "agent.toml")
	binary.SameLines(t, "the destination", to.received(), []string{"good", "bad"})
}

func TestAReplayOfLettersThatStillTrapHoldsNothingAndMultipliesNothing(t *testing.T) {
	t.Parallel()
	to := newReceiver(t, nil)
	config := func(trap string) string {
		return filtered + "interceptors.parse = { type = 'wasm', module = 'filter.wasm', params = { trap = '" + trap + "' } }" + to.sink("out", "c")
	}
	bad := binary.Numbered("bad %06d", 0, 25)
	good := binary.Numbered("good %06d", 0, 25)
	s := binary.In(t, map[string]string{"filter.wasm": routingModule(t), "agent.toml": config("bad")})
	for i := range bad {
		s.Append(t, "in.log", bad[i]+"\n"+good[i]+"\n")
	}
	p := startAgent(t, s)
	to.await(p, 25)
	for range 2 {
		s.Run(t, 1, "dlq", "replay", "agent.toml")
	}
	s.Append(t, "in.log", "live\n")
	to.await(p, 26)
	if n := countLetters(t, s); n != 25 {
		t.Errorf("there are %d letters", n)
	}
	s.Write(t, "agent.toml", config("never"))
	s.Run(t, 0, "reload", "agent.toml")
	s.Run(t, 0, "dlq", "replay", "agent.toml")
	to.await(p, 51)
	p.Stop()
	binary.SameLines(t, "the destination", to.received(), slices.Concat(good, []string{"live"}, bad))
}

func TestOneSourceCannotUseUpTheRoomOfAnother(t *testing.T) {
	t.Parallel()
	to := newReceiver(t, nil)
	s := binary.In(t, map[string]string{"in.log": binary.Text(binary.Numbered("bad %06d", 0, 5000)...), "agent.toml": `
		dead_letters.max_bytes = "64KiB"
		sources.in = { type = "taildir", paths = "in.log", batch_size = 1, interceptors = "parse", channels = "c" }
		sources.other = { type = "taildir", paths = "other.log", poll_interval = "10ms", interceptors = "parse", channels = "c" }
		channels.c.type = "memory"
		` + failing + to.sink("out", "c") + monitored})
	p := startAgent(t, s)
	p.Until("the store is full", func() bool { return strings.Contains(healthOf(p), "sluice dlq replay") })
	if top := s.Run(t, 0, "top", "agent.toml", "--once").Stdout(); !strings.Contains(top, "Source in is held back") {
		t.Fatalf("top says\n%s", top)
	}
	s.Append(t, "other.log", binary.Text(binary.Numbered("bad %06d", 0, 10)...)+`{"a":1}`+"\n")
	to.await(p, 1)
	binary.SameLines(t, "the destination", to.received(), []string{`{"a":1}`})
}

func TestLookingAtStoredDataNeedsNoSecret(t *testing.T) {
	t.Parallel()
	to := newReceiver(t, nil)
	s := deadLettered(t, []string{"the letter"}, to.sink("out", "c"))
	s.Write(t, "agent.toml", filtered+"interceptors.parse = { type = 'wasm', module = 'unreadable.wasm' }\n"+
		"sinks.out = { type = 'http', channel = 'c', url = 'http://127.0.0.1:1', token = '${UNSET_SECRET}', headers = { a = { file = 'absent' } } }")
	if shown := s.Run(t, 0, "dlq", "show", "agent.toml").Stdout(); !strings.Contains(shown, "the letter") {
		t.Errorf("dlq show printed %q", shown)
	}
	s.Run(t, 0, "channel", "inspect", "agent.toml", "c")
	s.Run(t, 0, "dlq", "purge", "agent.toml", "--all")
	if n := countLetters(t, s); n != 0 {
		t.Errorf("%d letters are left", n)
	}
}

func TestTheAgentStillStartsAfterRootHasWorkedInItsDirectory(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can run commands as two users")
	}
	t.Parallel()
	const nobody = 65534
	sink := "sinks.out = { type = 'file', channel = 'c', path = 'out' }"
	s := deadLettered(t, []string{"letter"}, sink)
	s.Write(t, "agent.toml", filtered+passing+sink)
	sluice := filepath.Join(s.Dir, "sluice")
	must(t, exec.Command("cp", binary.Path(t), sluice).Run())
	must(t, os.Chmod(filepath.Dir(s.Dir), 0o755))
	must(t, filepath.WalkDir(s.Dir, func(path string, _ fs.DirEntry, _ error) error { return os.Chown(path, nobody, nobody) }))
	drainAsAgent := func(line string) {
		s.Append(t, "in.log", line+"\n")
		drain := exec.Command(sluice, "run", "agent.toml", "--drain")
		drain.Dir = s.Dir
		drain.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		if output, err := drain.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, output)
		}
	}
	s.Run(t, 0, "dlq", "replay", "agent.toml")
	drainAsAgent("after a replay")
	s.Run(t, 0, "run", "agent.toml", "--drain")
	drainAsAgent("after a run")
	binary.SameLines(t, "the files", sorted(s.Finished(t, "out")), []string{"after a replay", "after a run", "letter"})
}

func TestAScriptCanTellThatADrainDeadLetteredItsEvents(t *testing.T) {
	t.Parallel()
	to := newReceiver(t, nil)
	s := binary.In(t, map[string]string{"in.log": "bad\n", "agent.toml": filtered + failing + to.sink("out", "c")})
	s.Run(t, 1, "run", "agent.toml", "--drain")
	s.Append(t, "in.log", "bad\n{\"a\":1}\n")
	s.Run(t, 0, "run", "agent.toml", "--drain")
	s.Append(t, "in.log", "bad\n{\"a\":2}\n")
	s.Run(t, 1, "run", "agent.toml", "--drain", "--fail-on-dead-letters")
	binary.SameLines(t, "the destination", to.received(), []string{`{"a":1}`, `{"a":2}`})
}

func TestTheLettersOfARenamedStageGoWhereTheUserSays(t *testing.T) {
	t.Parallel()
	to := newReceiver(t, nil)
	s := deadLettered(t, []string{"letter"}, to.sink("out", "c"))
	s.Write(t, "agent.toml", strings.NewReplacer("parse", "renamed", "sources.in", "sources.logs").Replace(filtered+passing)+to.sink("out", "c"))
	if said := s.Run(t, 1, "dlq", "replay", "agent.toml").Stdout(); !strings.Contains(said, "--to") {
		t.Errorf("the replay says %q", said)
	}
	s.Run(t, 0, "dlq", "replay", "agent.toml", "--to", "renamed")
	binary.SameLines(t, "the destination", to.received(), []string{"letter"})
}
