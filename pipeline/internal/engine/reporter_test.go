package engine_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// announcer says when it starts and stops, and fails if it is told to announce "down".
type announcer struct {
	Say  string `toml:"say"`
	said chan string
}

func (r *announcer) Report(ctx context.Context, _ pipeline.Env, _ func() agent.Status) error {
	if r.Say == "down" {
		return errDown
	}
	r.said <- "start " + r.Say
	<-ctx.Done()
	r.said <- "stop " + r.Say
	return nil
}

func TestAReporterRestartsOnlyWhenItsKeysChange(t *testing.T) {
	t.Parallel()
	said := make(chan string, 10)
	s := setup("", oneWay+`monitoring.say = "a"`)
	s.Reporters = append(s.Reporters, func() agent.Reporter { return &announcer{said: said} })
	a := agenttest.Start(t, s)
	edit(t, a, oneWay+"monitoring.say = 'a'\nagent.shutdown_timeout = '1m'")
	edit(t, a, oneWay+`monitoring.say = "down"`, "reporter monitoring")
	agenttest.Eventually(t, "health shows the failure", func() bool {
		return slices.Contains(a.Status().Problems, status.Problem{Kind: status.KindAgent, Name: "monitoring", Reason: errDown.Error()})
	})
	if _, err := a.Edit(oneWay + `monitoring.sya = "b"`); err == nil || !strings.Contains(err.Error(), `did you mean "say"`) {
		t.Errorf("a typo: %v", err)
	}
	edit(t, a, oneWay+`monitoring.say = "b"`, "reporter monitoring")
	stop(t, a)
	if got := []string{<-said, <-said, <-said, <-said}; !slices.Equal(got, []string{"start a", "stop a", "start b", "stop b"}) || len(said) > 0 {
		t.Errorf("got %q", got)
	}
}

// observer hands over the status func that reporters get.
type observer struct{ got chan func() agent.Status }

func (r *observer) Report(_ context.Context, _ pipeline.Env, status func() agent.Status) error {
	r.got <- status
	return nil
}

// quoter fails with a text that quotes an event.
type quoter struct{}

func (*quoter) Write(context.Context, *pipeline.Batch) error {
	return errors.New("refused: " + pipeline.Private("card 4111"))
}

func TestOnlyTheOwnerSeesPrivateText(t *testing.T) {
	t.Parallel()
	got := make(chan func() agent.Status, 1)
	s := setup("", `agent.shutdown_timeout = "1ms"
		sources.in = { type = "counter", to = 1, channels = "c" }
		channels.c.type = "file"
		sinks.out = { type = "quoter", channel = "c" }`)
	s.Components = append(s.Components, pipeline.DefineSink[quoter]("quoter", ""))
	s.Reporters = append(s.Reporters, func() agent.Reporter { return &observer{got} })
	a := agenttest.Start(t, s)
	agenttest.Eventually(t, "the sink is down", func() bool { return a.Component("out").Health != nil })

	const want = "refused: (see the log)"
	public := (<-got)()
	if public.Problems[0].Reason != want || public.Components[2].Health.Error() != want {
		t.Errorf("a reporter sees %+v", public)
	}
	owners, err := adminOf(t, a).Remote().Status(t.Context())
	must(t, err)
	if !strings.Contains(owners.Problems[0].Reason, "card 4111") {
		t.Errorf("the owner sees %+v", owners.Problems)
	}
}

func TestAnotherProcessSeesHealthAndLatency(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", `agent.shutdown_timeout = "1ms"
		sources.in = { type = "counter", to = 30, channels = "c" }
		channels.c.type = "file"
		sinks.out = { type = "picky", takes = 20, batch_size = 10, channel = "c" }`))
	agenttest.Eventually(t, "the sink is down", func() bool { return a.Component("out").Health != nil })
	remote, err := admin.Locate(a.Dir + "/agent.toml")
	must(t, err)
	status, err := remote.Status(t.Context())
	must(t, err)
	var timed int64
	sink := status.Components[2]
	for _, n := range sink.Latency.Counts {
		timed += n
	}
	if !status.Ready || sink.Health == nil || sink.Health.Error() != errDown.Error() || timed != 20 || sink.Latency.Seconds <= 0 {
		t.Errorf("the status is %+v", status)
	}
}
