// Package listentest runs a listening source in an agent, on a loopback port of the kernel's choice.
package listentest

import (
	"context"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

var listening = regexp.MustCompile(`listening.*protocol=(\w+) address=(\S+)`)

// Agent has a source "in", a memory channel "main" and a capture sink "out".
type Agent struct {
	*agenttest.Agent
	Address string

	t       testing.TB
	network string
}

// Setup describes such an agent, with more keys for its source and its channel.
func Setup(source pipeline.Definition, keys, channelKeys string) agenttest.Setup {
	return agenttest.Setup{Components: []pipeline.Definition{source}, Config: fmt.Sprintf(`
		[sources.in]
		type = %q
		listen = "127.0.0.1:0"
		channels = ["main"]
		%s
		[channels.main]
		type = "memory"
		%s
		[sinks.out]
		type = "capture"
		channel = "main"`, source.Type, keys, channelKeys)}
}

// Start returns once the source listens.
func Start(t testing.TB, source pipeline.Definition, keys, channelKeys string) *Agent {
	t.Helper()
	return StartWith(t, Setup(source, keys, channelKeys))
}

// StartWith is Start for a setup that a test has added to.
func StartWith(t testing.TB, setup agenttest.Setup) *Agent {
	t.Helper()
	a := agenttest.Start(t, setup)
	agenttest.Eventually(t, "the source listens", func() bool { return listening.MatchString(a.Log()) })
	found := listening.FindStringSubmatch(a.Log())
	return &Agent{Agent: a, t: t, network: found[1], Address: found[2]}
}

// Replace reloads with a source of this name in place of the present one.
func (a *Agent) Replace(name string, source pipeline.Definition, keys, channelKeys string) {
	a.t.Helper()
	config := strings.Replace(Setup(source, keys, channelKeys).Config, "[sources.in]", "[sources."+name+"]", 1)
	if _, err := a.Edit(config); err != nil {
		a.t.Fatal(err)
	}
}

// Dial connects to the source until the test ends, and sends each text in a write of its own.
func (a *Agent) Dial(texts ...string) net.Conn {
	a.t.Helper()
	conn, err := net.Dial(a.network, a.Address)
	if err != nil {
		a.t.Fatal(err)
	}
	a.t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(3 * time.Minute))
	a.Write(conn, texts...)
	return conn
}

// Write sends each text in a write of its own.
func (a *Agent) Write(conn net.Conn, texts ...string) {
	a.t.Helper()
	for _, text := range texts {
		if _, err := io.WriteString(conn, text); err != nil {
			a.t.Fatal(err)
		}
	}
}

// Stall makes the sink hang until resume is called.
func (a *Agent) Stall() (resume func()) {
	stalled, resume := context.WithCancel(a.t.Context())
	a.Intercept("out", func(context.Context, *pipeline.Batch) error {
		<-stalled.Done()
		return nil
	})
	return resume
}

// CutLetters returns how many dead letters hold only a part of their event.
func (a *Agent) CutLetters() (n int) {
	a.t.Helper()
	stored, err := admin.LoadStorage(a.File, a.Options)
	if err != nil {
		a.t.Fatal(err)
	}
	err = stored.DeadLetters(admin.DeadLetterQuery{}, func(letter admin.DeadLetter) error {
		if letter.Cut {
			n++
		}
		return nil
	})
	if err != nil {
		a.t.Fatal(err)
	}
	return n
}
