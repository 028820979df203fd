package engine_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/internal/flat"
)

// failing returns a config whose second interceptor fails the bodies that start with a prefix.
func failing(prefix string) string {
	return `
		sources.in = { type = "feed", interceptors = ["one", "two"], channels = ["a", "b"] }
		interceptors.one = { type = "script", mark = "1", fail = "never" }
		interceptors.two = { type = "script", mark = "2", fail = "` + prefix + `" }
		channels = { a.type = "memory", b.type = "file" }
		sinks = { picky = { type = "capture", channel = "a" }, easy = { type = "capture", channel = "b" } }`
}

// withLetters returns a running agent with two dead letters of the interceptor "two" and one of the sink "picky".
// Its directory is too long for a socket's path.
func withLetters(t *testing.T) *agenttest.Agent {
	a := agenttest.Start(t, setup(filepath.Join(t.TempDir(), strings.Repeat("long ", 30)), failing("f")))
	a.Intercept("picky", rejecting)
	a.Feed("in", agenttest.Lines("fail", "fix me", "bad")...)
	agenttest.Eventually(t, "they are stored", func() bool { return a.Status().Total.DeadLettered == 3 && a.Component("easy").Out == 1 })
	a.Intercept("picky", nil)
	return a
}

func replay(t *testing.T, a *agenttest.Agent, request admin.Replay, want admin.Replayed) {
	t.Helper()
	if got, err := adminOf(t, a).Replay(t.Context(), request); err != nil || got != want {
		t.Fatalf("replayed %+v (%v), want %+v", got, err, want)
	}
}

func TestAReplayEntersOnlyTheStageThatFailed(t *testing.T) {
	t.Parallel()
	a := withLetters(t)
	id := a.DeadLetters()[2].ID
	replay(t, a, admin.Replay{}, admin.Replayed{Sent: 3, FailedAgain: 2})
	wantBodies(t, a.Received("picky"), "bad12")
	if a.Received("picky")[0].ID != id || a.Received("picky")[0].Headers != nil {
		t.Errorf("the event came back as %+v", a.Received("picky")[0])
	}
	wantBodies(t, a.Received("easy"), "bad12")
	stop(t, a)

	// With the interceptor mended, and the agent stopped.
	a = agenttest.Start(t, setup(a.Dir, failing("never")))
	stop(t, a)
	replay(t, a, admin.Replay{}, admin.Replayed{Sent: 2})
	wantBodies(t, a.Received("picky"), "fail12", "fixed")
	wantBodies(t, a.Received("easy"), "fail12", "fixed")
	if letters := a.DeadLetters(); letters != nil {
		t.Errorf("left: %+v", letters)
	}
}

func TestALetterThatTheRepairFilterFailsStays(t *testing.T) {
	t.Parallel()
	a := withLetters(t)
	stop(t, a)
	a = agenttest.Start(t, setup(a.Dir, failing("fix me")))
	replay(t, a, admin.Replay{Which: admin.DeadLetterQuery{Component: "two"}, RepairType: "script"}, admin.Replayed{Sent: 1, Unrepaired: 1})
	wantBodies(t, a.Await("easy", 1), "fixed2")
	if letters := a.DeadLetters(); len(letters) != 2 || letters[0].Body != "fail1" || letters[0].Reason != "told to" {
		t.Errorf("left: %+v", letters)
	}
}

func TestALetterWhoseStageIsGoneStays(t *testing.T) {
	t.Parallel()
	a := withLetters(t)
	stop(t, a)
	a = agenttest.Start(t, setup(a.Dir, oneWay+`sources.in = { type = "feed", channels = "c" }`))
	replay(t, a, admin.Replay{}, admin.Replayed{Stranded: 3})
	if len(a.DeadLetters()) != 3 {
		t.Error("the letters are gone")
	}
}

func TestLettersAreChosenAndPurged(t *testing.T) {
	t.Parallel()
	a := withLetters(t)
	for want, which := range map[string]admin.DeadLetterQuery{
		"fail1 fix me1 bad12 ": {Component: "in", Since: time.Now().Add(-time.Hour), Until: time.Now().Add(time.Hour)},
		"fail1 fix me1 ":       {Component: "two"},
		"bad12 ":               {Reason: "mapping"},
		"fix me1 ":             {IDs: []pipeline.ID{a.DeadLetters()[1].ID}},
		"":                     {Since: time.Now().Add(time.Hour)},
	} {
		var got string
		if err := adminOf(t, a).DeadLetters(which, func(l admin.DeadLetter) error { got += string(l.Event.Body()) + " "; return nil }); err != nil || got != want {
			t.Errorf("%+v chose %q (%v), want %q", which, got, err, want)
		}
	}
	running, err := adminOf(t, a).Purge(t.Context(), admin.DeadLetterQuery{Reason: "mapping"})
	stop(t, a)
	if err != nil || running != 1 || len(a.DeadLetters()) != 2 {
		t.Errorf("purged %d: %v", running, err)
	}
	if stopped, err := adminOf(t, a).Purge(t.Context(), admin.DeadLetterQuery{}); err != nil || stopped != 2 || a.DeadLetters() != nil {
		t.Errorf("purged %d: %v", stopped, err)
	}
}

func TestAFullStoreHoldsEventsBack(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", oneWay+`
		dead_letters.max_bytes = "1KiB"
		sources.in = { type = "feed", interceptors = "parse", channels = "c", batch_size = 2 }
		interceptors.parse.type = "script"`))
	large := "fail" + strings.Repeat("x", 600)
	a.Feed("in", agenttest.Lines(large, "a")...)
	a.Await("out", 1)
	a.Feed("in", agenttest.Lines(large, "b")...)
	agenttest.Eventually(t, "health is red", func() bool { return len(a.Status().Problems) > 0 })
	if got := a.Component("c").In; got != 1 || !strings.Contains(a.Log(), "sluice dlq purge") {
		t.Errorf("%d events passed; the log is\n%s", got, a.Log())
	}
	if n, err := adminOf(t, a).Purge(t.Context(), admin.DeadLetterQuery{}); n != 1 || err != nil {
		t.Fatalf("purged %d: %v", n, err)
	}
	wantBodies(t, a.Await("out", 2), "a", "b")
	replay(t, a, admin.Replay{}, admin.Replayed{Sent: 1, FailedAgain: 1}) // a full store does not block this
}

func TestLettersCanGoToAChannel(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", oneWay+`
		dead_letters.channel = "dead"
		sources.in = { type = "feed", interceptors = "parse", channels = "c" }
		interceptors.parse.type = "script"
		channels.dead.type = "memory"
		sinks.morgue = { type = "capture", channel = "dead" }`))
	a.Intercept("out", rejecting)
	a.Intercept("morgue", rejecting)
	a.Feed("in", agenttest.Lines("fail", "bad", "good")...)
	stop(t, a)
	wantBodies(t, a.Received("morgue"), "fail")
	h := a.Received("morgue")[0].Headers
	if got := fmt.Sprint(h[flat.DeadSource], "/", h[flat.DeadStage], "/", h[flat.DeadReason]); got != "in/interceptor parse/told to" {
		t.Errorf("the headers are %v", h)
	}
	if letters := a.DeadLetters(); len(letters) != 1 || letters[0].Stage != "sink morgue" {
		t.Errorf("a letter that the channel's own sink rejects must go to the store, which has %+v", letters)
	}
}

func TestAReplayToASinkThatIsDownLeavesEachLetterOnce(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", `
		sources.in = { type = "feed", channels = "c" }
		channels.c.type = "memory"
		sinks.out = { type = "capture", channel = "c", max_backoff = "1ms" }`))
	a.Intercept("out", rejecting)
	a.Feed("in", agenttest.Lines("bad 1", "bad 2")...)
	agenttest.Eventually(t, "they are stored", func() bool { return a.Status().Total.DeadLettered == 2 })

	a.Intercept("out", func(_ context.Context, b *pipeline.Batch) error {
		var outcomes pipeline.Outcomes
		outcomes.Retry(b.Len()-1, errDown)
		return outcomes.Err()
	})
	if _, err := adminOf(t, a).Replay(t.Context(), admin.Replay{}); err == nil || !strings.Contains(err.Error(), errDown.Error()) {
		t.Errorf("the replay: %v", err)
	}
	a.Intercept("out", nil)
	a.Feed("in", agenttest.Lines("live")...)
	a.Await("out", 2)
	replay(t, a, admin.Replay{}, admin.Replayed{Sent: 1})
	wantBodies(t, a.Received("out"), "bad 1", "live", "bad 2")
}

func TestAnInterruptedReplayIsNotSentAgain(t *testing.T) {
	t.Parallel()
	a := withLetters(t)
	a.Intercept("picky", down)
	edit(t, a, failing("never"), "interceptor two")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	which := admin.DeadLetterQuery{Component: "two"}
	if _, err := adminOf(t, a).Replay(ctx, admin.Replay{Which: which, Progress: func(admin.Replayed) { interrupt() }}); !errors.Is(err, context.Canceled) {
		t.Fatalf("the replay: %v", err)
	}
	agenttest.Eventually(t, "the channel has them", func() bool { return a.Component("a").Queued == 2 })
	replay(t, a, admin.Replay{Which: which}, admin.Replayed{Busy: 2})
	a.Intercept("picky", nil)
	agenttest.Eventually(t, "their letters are gone", func() bool { return a.Status().DeadLetters.Events == 1 })
	stop(t, a)
	wantBodies(t, a.Received("picky"), "fail12", "fixed")
}

func TestASinkThatAFullStoreHoldsStillTakesAReplay(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", oneWay+`
		dead_letters.max_bytes = "1KiB"
		sources.in = { type = "feed", channels = "c" }`))
	a.Intercept("out", rejecting)
	first := "bad" + strings.Repeat("1", 600)
	second := "bad" + strings.Repeat("2", 600)
	a.Feed("in", agenttest.Lines(first)...)
	agenttest.Eventually(t, "the first is stored", func() bool { return a.Status().DeadLetters.Events == 1 })
	a.Feed("in", agenttest.Lines(second)...)
	agenttest.Eventually(t, "the sink is held", func() bool { return a.Component("out").Held })
	a.Intercept("out", func(ctx context.Context, _ *pipeline.Batch) error {
		if !pipeline.IsReplay(ctx) {
			t.Error("the sink cannot tell that it has a replay")
		}
		return nil
	})
	replay(t, a, admin.Replay{}, admin.Replayed{Sent: 2})
	wantBodies(t, a.Received("out"), first, second)
}

func TestASinkThatRejectsSavedLettersDoesNotWaitForItself(t *testing.T) {
	t.Parallel()
	config := func(morgue string) string {
		return oneWay + `
			dead_letters.channel = "dead"
			sources.in = { type = "feed", channels = "c" }
			channels.dead.type = "memory"
			sinks.morgue = { type = "` + morgue + `", channel = "dead" }`
	}
	a := agenttest.Start(t, setup("", "agent.shutdown_timeout = '1ms'\n"+config("picky")))
	a.Intercept("out", rejecting)
	a.Intercept("morgue", rejecting)
	a.Feed("in", agenttest.Lines("bad")...)
	agenttest.Eventually(t, "the channel has the letter", func() bool { return a.Component("dead").Queued == 1 })
	_, err := a.Edit(strings.NewReplacer(`"dead"`, `"renamed"`, "channels.dead", "channels.renamed").Replace(config("capture")))
	must(t, err)
	agenttest.Eventually(t, "the store has it", func() bool { return a.Status().DeadLetters.Events == 1 })
	a.Feed("in", agenttest.Lines("good")...)
	wantBodies(t, a.Await("out", 1), "good")
}

func TestAReplayEndsWhenTheSinksBehindAMemoryChannelKeepFailing(t *testing.T) {
	t.Parallel()
	a := withLetters(t)
	a.Intercept("picky", down)
	edit(t, a, failing("never"), "interceptor two")
	_, err := adminOf(t, a).Replay(t.Context(), admin.Replay{Which: admin.DeadLetterQuery{Component: "two"}})
	if err == nil || !strings.Contains(err.Error(), `the sinks of channel "a" are failing`) {
		t.Errorf("the replay: %v", err)
	}
	a.Intercept("picky", nil)
	wantBodies(t, a.Await("picky", 2), "fail12", "fixed")
}
