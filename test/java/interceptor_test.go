//go:build integration

package java

import (
	"maps"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

// passer feeds batches to an agent, and returns what comes out for each.
type passer struct {
	*agenttest.Agent
	received int
}

func (p *passer) pass(t *testing.T, in []agenttest.Event, want ...string) []agenttest.Event {
	t.Helper()
	p.Feed("in", in...)
	out := p.Await("out", p.received+len(want))[p.received:]
	p.received += len(out)
	binary.SameLines(t, "the bodies", agenttest.Bodies(out), want)
	for _, e := range out {
		if e.Body != "added" && e.ID != pipeline.DeriveID(e.Body) {
			t.Errorf("%q has lost its id", e.Body)
		}
	}
	return out
}

func (p *passer) wantLastLetter(t *testing.T, count int, body string, reason ...string) {
	t.Helper()
	letters := p.DeadLetters()
	if len(letters) != count || letters[count-1].Body != body {
		t.Fatalf("the dead letters are %v, want %d that end with %q", letters, count, body)
	}
	binary.WantText(t, letters[count-1].Reason, reason...)
}

func TestAnInterceptorsEditsAndFaults(t *testing.T) {
	t.Parallel()
	a := &passer{Agent: agenttest.Start(t, setup(t, filtering("Faulty", "")))}

	t.Run("ids stay through drops, additions and a new order", func(t *testing.T) {
		a.pass(t, named("a", "drop", "add", "b", "reverse", "c"), "reverse", "b", "added", "add", "a", "c")
	})
	t.Run("what Java cannot hold stays as it was", func(t *testing.T) {
		in := named("")
		in[0].NoBody = true
		in[0].Headers = map[string]string{"key": "\xff\x00\xfe", "empty": ""}
		out := a.pass(t, in, "")[0]
		if !out.NoBody || !maps.Equal(out.Headers, map[string]string{"key": "\xff\x00\xfe", "empty": "", "seen": "yes"}) {
			t.Errorf("got %+v", out)
		}
	})
	t.Run("an exception costs only its event, though the plugin drops what it sees twice", func(t *testing.T) {
		a.pass(t, named("d", "throw", "drop", "e", "a"), "d", "e")
		a.wantLastLetter(t, 1, "throw", "IllegalArgumentException: cannot parse throw", "Faulty.java:")
	})
	t.Run("its output and counters are the agent's", func(t *testing.T) {
		a.pass(t, named("count"), "count")
		agenttest.Eventually(t, "the counter shows", func() bool { return a.Metric("plugin", "flume.SOURCE.own.EventReceivedCount") == 42 })
		binary.WantText(t, a.Log(), `msg="the plugin printed" interceptor=plugin source=in line="initialized on Java`)
	})
	t.Run("a JVM that is killed while idle comes back", func(t *testing.T) {
		signalJVM(t, a.Log(), syscall.SIGKILL)
		awaitHealth(t, a.Agent, "plugin", "the JVM ended with signal: killed")
		awaitHealth(t, a.Agent, "plugin", "")
	})
	t.Run("a full heap loses nothing", func(t *testing.T) {
		touch(t, a.Agent, "hoard")
		a.pass(t, named("f", "hoard", "g"), "f", "hoard", "g")
		binary.WantText(t, a.Log(), "out of memory; raise its -Xmx")
	})
	t.Run("an event that always ends the JVM becomes a dead letter", func(t *testing.T) {
		a.pass(t, named("h", "exit", "i"), "h", "i")
		a.wantLastLetter(t, 2, "exit", "the JVM ended with exit status 7")
	})
	t.Run("a stop closes the plugin and ends the JVM", func(t *testing.T) {
		must(t, a.Stop())
		binary.WantText(t, a.Log(), `level=WARN msg="the plugin reported a problem" interceptor=plugin source=in line="example.Faulty - closed"`)
		for _, pid := range jvms(a.Log()) {
			awaitGone(t, pid)
		}
	})
}

func TestAnInterceptorThatHangsIsRestarted(t *testing.T) {
	t.Parallel()
	a := &passer{Agent: agenttest.Start(t, setup(t, filtering("Faulty", `timeout = "3s"`)))}
	touch(t, a.Agent, "hang")
	a.pass(t, named("a", "hang", "b"), "a", "hang", "b")
	binary.WantText(t, a.Log(), `the JVM was killed, because interceptor \"plugin\" did not answer within 3s`)
}

func TestAnInterceptorWhoseListMethodIsAStubGetsSingleEvents(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup(t, filtering("Interceptors$Upper", "params = { null = true }")))
	a.Feed("in", agenttest.Lines("a", "b")...)
	binary.SameLines(t, "the bodies", agenttest.Bodies(a.Await("out", 2)), []string{"A", "B"})
}

func TestAMissingLibraryHoldsEventsBack(t *testing.T) {
	t.Parallel()
	jar := flumeHome(t) + "/plugins.d/example/lib/*"
	a := agenttest.Start(t, setup(t, filtering("Interceptors$OrgJson", "plugins_path = ['none']\nclasspath = ['"+jar+"']")))
	a.Feed("in", agenttest.Lines("{}")...)
	awaitHealth(t, a, "plugin", "NoClassDefFoundError: org/json/JSONObject")

	config := setup(t, filtering("Interceptors$OrgJson", "")).Config
	_, err := a.Edit(config)
	must(t, err)
	if got := a.Await("out", 1)[0].Body; !strings.Contains(got, "***") || len(a.DeadLetters()) > 0 {
		t.Errorf("got %q, and the dead letters %v", got, a.DeadLetters())
	}
}

func TestNewEventsGetTheSameIDsWhenTheirInputComesInAnotherBatch(t *testing.T) {
	t.Parallel()
	for method, header := range map[string]string{"list": "topic", "each": ""} {
		a := agenttest.Start(t, setup(t, filtering("Interceptors$Gson", "method = '"+method+"'")))
		in := named("broken", `{"items":["a","b"]}`, `{"items":["c","d"]}`)
		for i := range in {
			if header != "" {
				in[i].Headers = map[string]string{header: "the same"}
			}
		}
		a.Feed("in", in...)
		a.Feed("in", in[2])
		out := a.Await("out", 6)
		binary.SameLines(t, "the bodies", agenttest.Bodies(out), []string{"a", "b", "c", "d", "c", "d"})
		if out[2].ID != out[4].ID || out[3].ID != out[5].ID {
			t.Errorf("with the method %s, the ids differ: %v", method, out)
		}
	}
}
