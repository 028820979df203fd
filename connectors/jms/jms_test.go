package jms

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// setup describes an agent whose source "in" has these keys, and whose sink is "out".
func setup(broker, keys string) agenttest.Setup {
	return agenttest.Setup{Components: []pipeline.Definition{Source}, Config: fmt.Sprintf(`
[channels.main]
type = "memory"
[sinks.out]
type = "capture"
channel = "main"
[sources.in]
type = "jms"
channels = ["main"]
brokers = [%q]
%s
`, broker, keys)}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantBodies(t *testing.T, events []agenttest.Event, want ...string) {
	t.Helper()
	if got := agenttest.Bodies(events); !slices.Equal(got, want) {
		t.Fatalf("got the bodies %.40q, want %q", got, want)
	}
}

func awaitHealth(t *testing.T, a *agenttest.Agent, text string) {
	t.Helper()
	agenttest.Eventually(t, "health says "+text, func() bool {
		err := a.Component("in").Health
		return err != nil && strings.Contains(err.Error(), text)
	})
}

func TestSample(t *testing.T) { agenttest.CheckSample(t, Source, "README.md") }

func TestMistakes(t *testing.T) {
	const broker = "127.0.0.1:61613"
	for _, c := range []struct{ broker, keys, want string }{
		{"tcp://127.0.0.1:61616", "queue = 'q'", "no scheme"},
		{"a\nb:61613", "queue = 'q'", "host and port"},
		{"u:hunter2@mq:61613", "queue = 'q'", "set the keys username"},
		{"hunter2@mq:61613", "queue = 'q'", "set the keys username"},
		{broker, "", "either queue or topic"},
		{broker, "queue = 'q'\ntopic = 't'", "either queue or topic"},
		{broker, "topic = 't'\nclient_id = 'c'", "durable subscription"},
		{broker, "topic = 't'\nsubscription = 's'", "needs a client_id"},
		{broker, "queue = 'q'\nsubscription = 's'", "only a topic"},
		{broker, "queue = 'q'\npassword = 'hunter2'", "needs a username"},
		{broker, `queue = "q\u0000"`, "NUL"},
		{broker, "queue = 'q'\n" + `message_selector = "a\u0000"`, "NUL"},
		{broker, "queue = 'q'\n" + `client_id = "a\rb"`, "line break"},
		{broker, "queue = 'q'\nusername = 'u'\n" + `password = "hunter2\nhost:b"`, "line break"},
	} {
		err := agenttest.Check(t, setup(c.broker, c.keys))
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q with %q: got %v, want %q and no password", c.broker, c.keys, err, c.want)
		}
	}
}
