package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// rawAndEdited is a config with a raw copy, and one that passes the channel's interceptors.
func rawAndEdited(interceptors, rest string) string {
	return `
		sources.in = { type = "feed", channels = ["raw", "edited"], interceptors = ["own"] }
		interceptors.own = { type = "script", mark = "", fail = "never", when = { never = "*" } }
		channels.raw.type = "memory"
		channels.edited = { type = "file", interceptors = [` + interceptors + `] }
		sinks.raw = { type = "capture", channel = "raw" }
		sinks.edited = { type = "capture", channel = "edited" }
		` + rest
}

const twoScripts = `
	interceptors.one = { type = "script", mark = "1", fail = "never" }
	interceptors.two = { type = "script", mark = "2" }`

func TestAChannelsInterceptorsChangeOnlyItsCopy(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", rawAndEdited(`"one", "two"`, twoScripts)))
	a.Feed("in", agenttest.Lines("a", "drop", "fail", "b")...)
	a.Await("edited", 2)
	stop(t, a)

	wantBodies(t, a.Received("raw"), "a", "drop", "fail", "b")
	wantBodies(t, a.Received("edited"), "a12", "b12")
	if got := a.Status().Total; got != (status.Account{In: 4, Added: 4, Out: 6, Filtered: 1, DeadLettered: 1}) {
		t.Errorf("the account is %+v", got)
	}
	if letters := a.DeadLetters(); len(letters) != 1 || letters[0].Stage != "interceptor two@edited" || letters[0].Body != "fail1" {
		t.Errorf("the dead letters are %+v", letters)
	}
}

func replayAll(t *testing.T, a *agenttest.Agent, request admin.Replay) {
	t.Helper()
	operator, err := admin.Load(a.File, a.Options)
	if err == nil {
		_, err = operator.Replay(t.Context(), request)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFailedCopyIsReplayedToItsChannelAlone(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", rawAndEdited(`"one", "two"`, twoScripts)))
	a.Feed("in", agenttest.Lines("fail", "a")...)
	a.Await("edited", 1)
	if _, err := a.Edit(rawAndEdited(`"one", "two"`, strings.Replace(twoScripts, `"2"`, `"2", fail = "never"`, 1))); err != nil {
		t.Fatal(err)
	}
	replayAll(t, a, admin.Replay{})
	a.Await("edited", 2)
	stop(t, a)
	wantBodies(t, a.Received("edited"), "a12", "fail12")
	wantBodies(t, a.Received("raw"), "fail", "a")
}

func TestAReplayIntoAChannelPassesItsInterceptors(t *testing.T) {
	t.Parallel()
	config := strings.Replace(rawAndEdited(`"one"`, twoScripts), `fail = "never", when = { never = "*" }`, `fail = "secret"`, 1)
	a := agenttest.Start(t, setup("", config))
	a.Feed("in", agenttest.Lines("secret", "a")...)
	a.Await("edited", 1)
	replayAll(t, a, admin.Replay{To: "channel/edited"})
	wantBodies(t, a.Await("edited", 2), "a1", "secret1")
}

func TestAReloadOfAChannelsInterceptorsLeavesTheChannelOpen(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", rawAndEdited(`"one"`, twoScripts)))
	a.Feed("in", agenttest.Lines("a")...)
	a.Await("edited", 1)
	done, err := a.Edit(rawAndEdited(`"two"`, twoScripts))
	if changed := fmt.Sprint(done.Changed); err != nil || !strings.Contains(changed, "two@edited") || strings.Contains(changed, "channel") {
		t.Fatalf("the reload changed %s, %v", changed, err)
	}
	a.Feed("in", agenttest.Lines("b")...)
	wantBodies(t, a.Await("edited", 2), "a1", "b2")
}

func TestAChannelsInterceptorTicksForItsChannelAlone(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", strings.Replace(rawAndEdited(`"window", "one"`, twoScripts+`
		interceptors.window.type = "window"`), `"file"`, `"memory"`, 1)))
	a.Feed("in", agenttest.Lines("a", "b")...)
	stop(t, a)
	wantBodies(t, a.Received("edited"), "a b1")
	wantBodies(t, a.Received("raw"), "a", "b")
}

func TestACopyThatAStopCatchesInAHeldInterceptorGoesOnAtTheNextStart(t *testing.T) {
	t.Parallel()
	config := func(held bool) string {
		return rawAndEdited(`"one", "held"`, twoScripts+fmt.Sprintf(`
			agent.shutdown_timeout = "10ms"
			interceptors.held = { type = "script", mark = "h", held = %t }`, held))
	}
	a := agenttest.Start(t, setup("", config(true)))
	a.Feed("in", agenttest.Lines("a")...)
	agenttest.Eventually(t, "the interceptor fails", func() bool { return a.Component("held@edited").Health != nil })
	stop(t, a)

	a = agenttest.Start(t, setup(a.Dir, config(false)))
	wantBodies(t, a.Await("edited", 1), "a1h")
	wantBodies(t, a.Await("raw", 1), "a")
}

func TestAnOptionalChannelsInterceptorNeverHoldsTheSourceBack(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", strings.Replace(rawAndEdited(`"held"`, `
		interceptors.held = { type = "script", held = true }
		selectors.s = { type = "replicating", optional = ["edited"] }`), `type = "feed"`, `type = "feed", selector = "s"`, 1)))
	a.Feed("in", agenttest.Lines("a", "b")...)
	wantBodies(t, a.Await("raw", 2), "a", "b")
	if err := a.Stop(); err == nil || a.Status().Total.Lost != 2 {
		t.Errorf("the run ended with %v, and the account is %+v", err, a.Status().Total)
	}
}

func TestInterceptorsOnAChannelThatNoSourceFillsAreAMistake(t *testing.T) {
	err := agenttest.Check(t, setup("", rawAndEdited("", twoScripts+`
		dead_letters.channel = "dead"
		channels.dead = { type = "memory", interceptors = ["one"] }
		sinks.dead = { type = "capture", channel = "dead" }`)))
	if err == nil || !strings.Contains(err.Error(), "no source lists this channel") {
		t.Errorf("got %v", err)
	}
}

func TestAReplayedCopySkipsNoInterceptorAfterTheyAreReordered(t *testing.T) {
	t.Parallel()
	const three = `
		interceptors.three = { type = "script", mark = "3", fail = "never" }`
	a := agenttest.Start(t, setup("", rawAndEdited(`"one", "two", "three"`, twoScripts+three)))
	a.Feed("in", agenttest.Lines("fail", "a")...)
	a.Await("edited", 1)
	mended := strings.Replace(twoScripts, `"2"`, `"2", fail = "never"`, 1)
	if _, err := a.Edit(rawAndEdited(`"three", "two", "one"`, mended+three)); err != nil {
		t.Fatal(err)
	}
	replayAll(t, a, admin.Replay{})
	wantBodies(t, a.Await("edited", 2), "a123", "fail132")
}
