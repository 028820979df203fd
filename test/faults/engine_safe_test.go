//go:build integration

package faults

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

const httpSource = "sources.in = { type = 'http', listen = '127.0.0.1:0', format = 'lines', channels = 'c' }\n"

func TestASenderIsToldOKOnlyForEventsThatSurviveAKillOrAStop(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		to := newReceiver(t, down)
		s := binary.In(t, map[string]string{"agent.toml": "agent.shutdown_timeout = '100ms'\nchannels.c.type = 'memory'\n" + httpSource + to.sink("out", "c")})
		p := startAgent(t, s)
		address := p.Address("source=")
		first := make(chan int)
		go func() { first <- post(address, "event 0") }()
		p.Until("the sink has failed", func() bool { return to.attempts() > 1 })
		statuses := map[string]int{}
		for i := 1; i < 5; i++ {
			line := fmt.Sprint("event ", i)
			statuses[line] = post(address, line)
		}
		p.Signal(signal)
		p.Wait()
		statuses["event 0"] = <-first

		to.set(nil)
		p = startAgent(t, s)
		if status := post(p.Address("source="), "last"); status != http.StatusOK || !slices.Contains(to.received(), "last") {
			t.Errorf("%v: the answer %d came before the delivery", signal, status)
		}
		p.Stop()
		for line, status := range statuses {
			if arrived := slices.Contains(to.received(), line); arrived != (status == http.StatusOK) {
				t.Errorf("%v: %q was answered with %d, and arrived: %v", signal, line, status, arrived)
			}
		}
	}
}

func TestAPlannedStopKeepsWhatASyslogSenderHasSent(t *testing.T) {
	t.Parallel()
	for name, channel := range map[string]string{"memory": "type = 'memory'", "a full file channel": "type = 'file', capacity = 100"} {
		t.Run(name, func(t *testing.T) {
			to := newReceiver(t, down)
			s := binary.In(t, map[string]string{"agent.toml": `agent.shutdown_timeout = "1s"
				sources.in = { type = "syslog", listen = "127.0.0.1:0", protocol = "tcp", channels = "c" }
				channels.c = { ` + channel + ` }` + to.sink("out", "c")})
			p := startAgent(t, s)
			conn, err := net.Dial("tcp", p.Address("source="))
			must(t, err)
			want := binary.Numbered("event %06d", 0, 1000)
			_, err = fmt.Fprint(conn, "<13>1 - - "+strings.Join(want, "\n<13>1 - - ")+"\n")
			must(t, err)
			must(t, conn.Close())
			p.Until("the sink has failed", func() bool { return to.attempts() > 1 })
			p.Stop()

			to.set(nil)
			s.Run(t, 0, "run", "agent.toml", "--drain")
			got := to.received()
			for i, line := range got {
				got[i] = line[max(strings.Index(line, "event"), 0):]
			}
			binary.SameLines(t, "after the restart", sorted(got), want)
		})
	}
}

func TestAChannelOutlivesTheRemovalOfTheDataDirectory(t *testing.T) {
	t.Parallel()
	to := newReceiver(t, down)
	s := binary.In(t, map[string]string{"agent.toml": "channels.c.type = 'file'\n" + httpSource + to.sink("out", "c")})
	p := startAgent(t, s)
	want := binary.Numbered("event %06d", 0, 20)
	before := post(p.Address("source="), want[:10]...)
	whilePaused(t, p, func() error { return os.RemoveAll(filepath.Join(s.Dir, "data")) })
	if after := post(p.Address("source="), want[10:]...); before != http.StatusOK || after != http.StatusOK {
		t.Fatalf("the answers are %d and %d", before, after)
	}
	p.Kill()
	to.set(nil)
	s.Run(t, 0, "run", "agent.toml", "--drain")
	binary.SameLines(t, "after the kill", to.received(), want)
}

func TestAnAgentHoldsItsDataDirectoryAgainAfterItWasRemoved(t *testing.T) {
	t.Parallel()
	to := newReceiver(t, nil)
	s := binary.In(t, map[string]string{"in.log": binary.Text(binary.Numbered("event %06d", 0, 10)...), "agent.toml": tailed + "channels.c.type = 'memory'" + to.sink("out", "c")})
	p := startAgent(t, s)
	to.await(p, 10)
	p.Until("the position is saved", func() bool {
		positions, _ := os.ReadFile(filepath.Join(s.Dir, "data/sources/in/positions"))
		return strings.Contains(string(positions), `"position":130`)
	})
	whilePaused(t, p, func() error { return os.RemoveAll(filepath.Join(s.Dir, "data")) })
	p.Until("commands reach it again", func() bool { return statusOf(t, s).Ready })
	if second := s.Run(t, 1, "run", "agent.toml", "--drain"); !strings.Contains(second.Stderr(), "in use by") {
		t.Errorf("a second agent says %s", second.Stderr())
	}
	p.Stop()
	s.Run(t, 0, "run", "agent.toml", "--drain")
	binary.SameLines(t, "after the restart", to.received(), binary.Numbered("event %06d", 0, 10))
}

func TestALossShowsInHealthAndInTheExitCode(t *testing.T) {
	t.Parallel()
	to := newReceiver(t, down)
	s := binary.In(t, map[string]string{"agent.toml": "channels.c = { type = 'file', max_bytes = '512KiB' }\n" + httpSource + to.sink("out", "c") + monitored})
	p := startAgent(t, s)
	for i := range 5 { // each fills a segment
		if status := post(p.Address("source="), binary.Numbered(strings.Repeat("x", 100)+" %06d", 700*i, 700*(i+1))...); status != http.StatusOK {
			t.Fatalf("the answer is %d", status)
		}
	}
	segments, err := filepath.Glob(filepath.Join(s.Dir, "data/channels/c/*.seg"))
	must(t, err)
	must(t, os.Remove(segments[3]))
	to.set(nil)
	to.await(p, 4*700)
	p.Until("the sink is well", func() bool { return !strings.Contains(healthOf(p), "sink") })
	if health := healthOf(p); !strings.Contains(health, "700 events were lost") {
		t.Errorf("with %d of 3500 events delivered, health is %q", len(to.received()), health)
	}
	p.Signal(syscall.SIGTERM)
	if code := p.Wait(); code != 1 {
		t.Errorf("the exit code is %d", code)
	}
}

func TestHealthIsNotOKWhileNothingMoves(t *testing.T) {
	t.Parallel()
	resume := make(chan struct{})
	to := newReceiver(t, func(string) int {
		select {
		case <-resume:
		case <-t.Context().Done():
		}
		return http.StatusOK
	})
	s := binary.In(t, map[string]string{"in.log": "event\n", "agent.toml": tailed + "channels.c.type = 'memory'" + monitored +
		strings.Replace(to.sink("out", "c"), "max_backoff", "timeout = '1h', max_backoff", 1)})
	p := startAgent(t, s)
	p.Until("health names the channel", func() bool { return strings.Contains(healthOf(p), `channel "c" holds 1 event`) })
	close(resume)
	to.await(p, 1)
	p.Until("health is ok", func() bool { return healthOf(p) == "" })
}
