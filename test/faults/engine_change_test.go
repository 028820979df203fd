//go:build integration

package faults

import (
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// queuedOnDisk returns a stopped agent whose file channel "c" holds the lines, which its sink could not deliver.
func queuedOnDisk(t *testing.T, to *receiver, channelKeys string, lines []string) binary.Shell {
	to.set(down)
	s := binary.In(t, map[string]string{"in.log": binary.Text(lines...), "agent.toml": tailed + "channels.c = { " + channelKeys + " }" + to.sink("out", "c")})
	p := startAgent(t, s)
	awaitQueued(t, s, p, len(lines))
	p.Stop()
	to.set(nil)
	return s
}

func TestABacklogIsDeliveredHoweverLongAfterItsChannelWasReplaced(t *testing.T) {
	t.Parallel()
	to := newReceiver(t, down)
	want := binary.Numbered("event %06d", 0, 5000)
	config := func(kind string) string {
		return "agent.shutdown_timeout = '1ms'\n" + tailed + "channels.c.type = '" + kind + "'" + to.sink("out", "c")
	}
	s := binary.In(t, map[string]string{"in.log": binary.Text(want[:4000]...), "agent.toml": config("file")})
	p := startAgent(t, s)
	awaitQueued(t, s, p, 4000)
	s.Write(t, "agent.toml", config("memory"))
	s.Run(t, 0, "reload", "agent.toml")
	s.Append(t, "in.log", binary.Text(want[4000:]...))
	before := to.attempts()
	p.Until("the outage has outlasted the timeout", func() bool { return to.attempts() > before+5 })
	to.set(nil)
	p.Until("the last line arrives", func() bool {
		got := to.received()
		return len(got) > 0 && got[len(got)-1] == want[len(want)-1]
	})
	binary.SameLines(t, "the destination", to.received(), want)
}

func TestAChannelThatIsRetypedWhileStoppedStillDeliversItsBacklog(t *testing.T) {
	t.Parallel()
	for _, keys := range []string{"type = 'file'", "type = 'file', path = 'queue'", "type = 'spillable', memory_capacity = 1"} {
		to := newReceiver(t, nil)
		want := binary.Numbered("event %06d", 0, 300)
		s := queuedOnDisk(t, to, keys, want[:200])
		s.Append(t, "in.log", binary.Text(want[200:]...))
		s.Write(t, "agent.toml", tailed+"channels.c.type = 'memory'"+to.sink("out", "c"))
		s.Run(t, 0, "check", "agent.toml")
		s.Run(t, 0, "run", "agent.toml", "--drain")
		binary.SameLines(t, keys, to.received(), want)
	}
}

// advised returns the arguments of the command that a message advises.
func advised(t *testing.T, message, verb string) []string {
	t.Helper()
	command := regexp.MustCompile("`sluice (stranded " + verb + " [^`]+)`").FindStringSubmatch(message)
	if command == nil {
		t.Fatalf("no command to %s in %q", verb, message)
	}
	return strings.Fields(command[1])
}

func TestEventsThatNoChannelOwnsAreReportedUntilTheyAreAdopted(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ before, name, after string }{
		{"type = 'file'", "renamed", "type = 'file'"},
		{"type = 'file', path = 'old'", "c", "type = 'file', path = 'new'"},
	} {
		to := newReceiver(t, nil)
		want := binary.Numbered("event %06d", 0, 200)
		s := queuedOnDisk(t, to, c.before, want)
		s.Write(t, "agent.toml", strings.Replace(tailed, "'c'", "'"+c.name+"'", 1)+"channels."+c.name+" = { "+c.after+" }"+to.sink("out", c.name)+monitored)
		advice := s.Run(t, 1, "check", "agent.toml").Stdout()
		s.Run(t, 1, "run", "agent.toml", "--drain")

		p := startAgent(t, s)
		if health := healthOf(p); !strings.Contains(health, "200 events") || !strings.Contains(p.Stderr(), "sluice stranded adopt") {
			t.Errorf("health is %q", health)
		}
		s.Run(t, 0, advised(t, advice, "adopt")...)
		to.await(p, len(want))
		p.Until("health is ok", func() bool { return healthOf(p) == "" })
		p.Stop()
		s.Run(t, 0, "run", "agent.toml", "--drain")
		binary.SameLines(t, c.after, to.received(), want)
	}
}

func TestAStoppedAgentsStrandedEventsCanBeAdoptedOrDiscarded(t *testing.T) {
	t.Parallel()
	for verb, want := range map[string][]string{"adopt": {"old", "new"}, "discard": {"new"}} {
		to := newReceiver(t, nil)
		s := queuedOnDisk(t, to, "type = 'file'", []string{"old"})
		s.Append(t, "in.log", "new\n")
		s.Write(t, "agent.toml", strings.Replace(tailed, "'c'", "'d'", 1)+"channels.d.type = 'memory'"+to.sink("out", "d"))
		s.Run(t, 0, advised(t, s.Run(t, 1, "check", "agent.toml").Stdout(), verb)...)
		s.Run(t, 0, "run", "agent.toml", "--drain")
		binary.SameLines(t, verb, to.received(), want)
	}
}

// killedWithAnOpenFile returns an agent that was killed after it had written the lines into an unfinished file.
func killedWithAnOpenFile(t *testing.T, config string, lines []string) binary.Shell {
	s := binary.In(t, map[string]string{"in.log": binary.Text(lines...), "agent.toml": config})
	p := startAgent(t, s)
	awaitCommit(t, s, p, len(lines))
	p.Kill()
	return s
}

func TestAFileIsFinishedWhateverIsRenamedAfterACrash(t *testing.T) {
	t.Parallel()
	const config = tailed + "channels.c.type = 'file'\nsinks.out = { type = 'file', channel = 'c', path = 'out' }"
	for name, edit := range map[string]*strings.Replacer{
		"sink":            strings.NewReplacer("sinks.out", "sinks.archive"),
		"source":          strings.NewReplacer("sources.in", "sources.logs"),
		"edited source":   strings.NewReplacer("sources.in", "sources.logs", "'10ms'", "'20ms'", "'in.log'", "['in.log', 'more.log']"),
		"channel's type":  strings.NewReplacer("c.type = 'file'", "c.type = 'spillable'"),
		"sink and source": strings.NewReplacer("sinks.out", "sinks.archive", "sources.in", "sources.logs", "c.type = 'file'", "c.type = 'memory'"),
		"channel":         strings.NewReplacer("'c'", "'d'", "channels.c", "channels.d"),
	} {
		t.Run(name, func(t *testing.T) {
			want := binary.Numbered("event %06d", 0, 200)
			s := killedWithAnOpenFile(t, config, want[:100])
			s.Append(t, "in.log", binary.Text(want[100:]...))
			s.Write(t, "agent.toml", edit.Replace(config))
			s.Run(t, 0, "run", "agent.toml", "--drain")
			binary.SameLines(t, "the files", sorted(s.Finished(t, "out")), want)
		})
	}
}

func TestTheUnfinishedFilesOfARemovedSinkAreReported(t *testing.T) {
	t.Parallel()
	const (
		rest  = tailed + "channels.c.type = 'file'\n"
		files = rest + "sinks.out = { type = 'file', channel = 'c', path = 'out' }"
	)
	s := killedWithAnOpenFile(t, files, []string{"event"})
	s.Write(t, "agent.toml", rest+newReceiver(t, nil).sink("out", "c"))
	if said := s.Run(t, 1, "check", "agent.toml").Stdout(); !strings.Contains(said, ".tmp") {
		t.Errorf("check says %q", said)
	}
	s.Run(t, 1, "run", "agent.toml", "--drain")
	s.Write(t, "agent.toml", files)
	s.Run(t, 0, "run", "agent.toml", "--drain")
	binary.SameLines(t, "the files", s.Finished(t, "out"), []string{"event"})
}

func TestASourceLeavesNoBookmarksInAChannelThatItHasLeft(t *testing.T) {
	t.Parallel()
	to := newReceiver(t, nil)
	config := func(channel string) string {
		return strings.Replace(tailed, "'c'", "'"+channel+"'", 1) + "channels = { c.type = 'file', d.type = 'memory' }" + to.sink("c", "c") + to.sink("d", "d")
	}
	s := binary.In(t, map[string]string{"in.log": "first\n", "agent.toml": config("c")})
	p := startAgent(t, s)
	to.await(p, 1)
	s.Write(t, "agent.toml", config("d"))
	s.Run(t, 0, "reload", "agent.toml")
	s.Append(t, "in.log", "second\n")
	to.await(p, 2)
	p.Stop()
	if kept := s.Run(t, 0, "channel", "inspect", "agent.toml", "c").Stdout(); strings.Contains(kept, "source/in") {
		t.Errorf("the channel still holds\n%s", kept)
	}
	s.Run(t, 0, "run", "agent.toml", "--drain")
	binary.SameLines(t, "the destination", to.received(), []string{"first", "second"})
}
