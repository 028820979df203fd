package engine_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// edit reloads, and checks what the agent says it did.
func edit(t *testing.T, a *agenttest.Agent, config string, changed ...string) agent.Reloaded {
	t.Helper()
	done, err := a.Edit(config)
	if err != nil || !slices.Equal(done.Changed, changed) {
		t.Fatalf("the reload changed %q, want %q: %v", done.Changed, changed, err)
	}
	return done
}

func chain(steps string) string {
	return oneWay + `sources.in = { type = "feed", interceptors = ["one", "two"], channels = "c" }` + "\n" + steps
}

func TestACorrectedSinkGetsWhatTheChannelHeld(t *testing.T) {
	t.Parallel()
	const rest = `
		sources.in = { type = "feed", channels = "c" }
		channels.c.type = "memory"
		`
	a := agenttest.Start(t, setup("", rest+`sinks.out = { type = "picky", channel = "c" }`))
	a.Feed("in", agenttest.Lines(numbered(5000)...)...)
	agenttest.Eventually(t, "the sink is down", func() bool { return a.Component("out").Health != nil && a.Component("c").Queued == 5000 })

	edit(t, a, rest+`sinks.out = { type = "capture", channel = "c" }`, "sink out")
	wantBodies(t, a.Await("out", 5000), numbered(5000)...)
	stop(t, a)
	if a.Status().Problems != nil || a.Metric("out", "failed_writes") == 0 {
		t.Errorf("the problems are %v, and the sink's counters %v", a.Status().Problems, a.Component("out").Metrics)
	}
}

func TestAWatchedConfigIsRejectedWholeAndThenCorrected(t *testing.T) {
	t.Parallel()
	config := func(mark string) string {
		return chain("interceptors.one = { type = \"script\", mark = " + mark + " }\ninterceptors.two.type = \"script\"\n")
	}
	s := setup("", config(`"1"`))
	s.Watch = true
	a := agenttest.Start(t, s)
	file := filepath.Join(a.Dir, "agent.toml")

	must(t, os.WriteFile(file, []byte(config(`"2`)), 0o600))
	agenttest.Eventually(t, "health shows it", func() bool { return a.Status().Problems != nil })
	if p := a.Status().Problems[0]; p.Name != "config" || !strings.Contains(p.Reason, "agent.toml:5: not valid TOML") {
		t.Errorf("the problem is %+v", p)
	}
	a.Feed("in", agenttest.Lines("a")...)
	a.Await("out", 1)

	// As Kubernetes does it: the file becomes a link to another.
	must(t, os.WriteFile(file+".2", []byte(config(`"2"`)), 0o600), os.Symlink(file+".2", file+".link"), os.Rename(file+".link", file))
	agenttest.Eventually(t, "health is green", func() bool { return a.Status().Problems == nil })
	a.Feed("in", agenttest.Lines("b")...)
	wantBodies(t, a.Await("out", 2), "a1", "b2")
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyTheChangedStepLosesItsStateAndAfterALastTick(t *testing.T) {
	t.Parallel()
	config := func(mark, every string) string {
		return chain(`interceptors.one = { type = "script", mark = "` + mark + `" }
			interceptors.two = { type = "window", every = "` + every + `" }`)
	}
	a := agenttest.Start(t, setup("", config("1", "1h")))
	a.Feed("in", agenttest.Lines("a")...)
	edit(t, a, config("1", "1h")+"\n# a comment")
	edit(t, a, config("2", "1h"), "interceptor one")
	a.Feed("in", agenttest.Lines("b")...)
	edit(t, a, config("2", "2h"), "interceptor two")
	a.Feed("in", agenttest.Lines("c")...)
	stop(t, a)
	wantBodies(t, a.Received("out"), "a1 b2", "c2")
	if in := a.Component("one").In; in != 3 {
		t.Errorf("the replaced step counted %d events", in)
	}
}

func TestTheBatchesThatAStepHoldsGoToWhatReplacesIt(t *testing.T) {
	t.Parallel()
	const held = `interceptors = { one = { type = "script", mark = "1", held = true }, two = { type = "script", mark = "2" } }`
	for want, next := range map[string]string{
		"ax2": chain(`interceptors = { one = { type = "script", mark = "x" }, two = { type = "script", mark = "2" } }`),
		"ay2": strings.ReplaceAll(chain(strings.Replace(held, `"1", held = true`, `"y"`, 1)), "one", "renamed"),
		"a2":  strings.Replace(chain(held), `"one", `, "", 1),
	} {
		a := agenttest.Start(t, setup("", chain(held)))
		a.Feed("in", agenttest.Lines("a")...)
		agenttest.Eventually(t, "the step holds the source back", func() bool { return a.Component("one").Health != nil })
		_, err := a.Edit(next)
		must(t, err)
		wantBodies(t, a.Await("out", 1), want)
		stop(t, a)
		if a.Status().Problems != nil {
			t.Errorf("the problems are %v", a.Status().Problems)
		}
	}
}

func TestAFullChannelGrowsInPlace(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{`"memory"`, `"file"`, `"spillable", memory_capacity = 1`} {
		config := func(capacity string) string {
			return `agent.shutdown_timeout = "1ms"
				sources.in = { type = "counter", to = 500, batch_size = 10, channels = "c" }
				channels.c = { capacity = ` + capacity + `, type = ` + kind + ` }
				sinks.out = { type = "picky", channel = "c", batch_size = 10 }`
		}
		a := agenttest.Start(t, setup("", config("20")))
		agenttest.Eventually(t, "the channel is full", func() bool { return a.Component("c").Queued >= 20 })
		edit(t, a, config("1000"), "channel c")
		agenttest.Eventually(t, "it holds all", func() bool { return a.Component("c").Queued == 500 })
		stop(t, a)
		if a.Component("c").Capacity.Events < 1000 {
			t.Errorf("%s: the capacity is %v", kind, a.Component("c").Capacity)
		}
	}
}

func TestAChannelOfANewTypeTakesOverOnceTheOldIsDrained(t *testing.T) {
	t.Parallel()
	config := func(kind string) string {
		return `agent.shutdown_timeout = "1h"
			sources.in = { type = "feed", batch_size = 10, channels = "c" }
			channels.c = { type = "` + kind + `", capacity = 20 }
			sinks.out = { type = "capture", channel = "c" }`
	}
	a := agenttest.Start(t, setup("", config("memory")))
	resume := make(chan struct{})
	a.Intercept("out", func(context.Context, *pipeline.Batch) error { <-resume; return nil })
	a.Feed("in", agenttest.Lines(numbered(40)...)...)
	edit(t, a, config("file"), "channel c", "sink out")
	close(resume)
	a.Feed("in", agenttest.Lines(numbered(60)[40:]...)...)
	wantBodies(t, a.Await("out", 60), numbered(60)...)
	stop(t, a)
	if a.Status().Total != (status.Account{In: 60, Out: 60}) {
		t.Errorf("the account is %+v", a.Status().Total)
	}
}

func pipelineOf(channel, kind, sink, sinkType string) string {
	return strings.NewReplacer("CHANNEL", channel, "KIND", kind, "SINK", sink, "TYPE", sinkType).Replace(`agent.shutdown_timeout = "20ms"
		sources.in = { type = "feed", batch_size = 10, channels = "CHANNEL" }
		channels.CHANNEL = { type = "KIND", capacity = 20 }
		sinks.SINK = { type = "TYPE", channel = "CHANNEL", max_backoff = "5ms" }`)
}

// backedUp returns an agent whose sink is down, with 20 events in the channel and 20 more that wait for room.
func backedUp(t *testing.T, kind string) *agenttest.Agent {
	a := agenttest.Start(t, setup("", pipelineOf("old", kind, "out", "picky")))
	a.Feed("in", agenttest.Lines(numbered(40)...)...)
	agenttest.Eventually(t, "the channel is full", func() bool { return a.Component("old").Queued == 20 })
	return a
}

func TestABacklogFollowsItsSinkThroughAnyNumberOfReloads(t *testing.T) {
	t.Parallel()
	for _, kinds := range [][3]string{{"file", "memory", "spillable"}, {"memory", "file", "memory"}, {"file", "memory", "file"}} {
		for _, names := range [][2]string{{"old", "old"}, {"new", "newer"}, {"new", "old"}} {
			if kinds[2] == "spillable" && names[1] == "old" { // it would need the directory that holds the backlog
				continue
			}
			a := backedUp(t, kinds[0])
			_, err := a.Edit(pipelineOf(names[0], kinds[1], "out", "picky"))
			must(t, err)
			a.Feed("in", agenttest.Lines(numbered(50)[40:]...)...)
			agenttest.Eventually(t, "the backlog shows", func() bool { return a.Component(names[0]).Backlog.Events == 50 })
			_, err = a.Edit(pipelineOf(names[1], kinds[2], "out", "capture"))
			must(t, err)
			got := agenttest.Bodies(a.Await("out", 50))
			agenttest.Eventually(t, "all is accounted for", func() bool { return a.Status().Total == status.Account{In: 50, Out: 50} })
			stop(t, a)
			if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(numbered(50)))) {
				t.Errorf("%v %v: got %q", kinds, names, got)
			}
		}
	}
}

func TestABacklogFollowsItsSinkThroughARestart(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"file", "memory"} {
		a := backedUp(t, kind)
		_, err := a.Edit(pipelineOf("new", "memory", "out", "picky"))
		must(t, err)
		a.Feed("in", agenttest.Lines(numbered(50)[40:]...)...)
		agenttest.Eventually(t, "all is stored", func() bool { return a.Component("new").Backlog.Events == 50 })
		stop(t, a)
		a = agenttest.Drain(t, setup(a.Dir, pipelineOf("new", "memory", "out", "capture")))
		wantBodies(t, a.Received("out"), numbered(50)...)
	}
}

func TestTheEventsOfARemovedPipelineAreNeverDiscarded(t *testing.T) {
	t.Parallel()
	for kind, want := range map[string]status.Account{"memory": {In: 40, DeadLettered: 40}, "file": {In: 40, Queued: 40}} {
		a := backedUp(t, kind)
		done := edit(t, a, pipelineOf("new", "memory", "other", "capture"), "channel new", "source in", "sink other")
		if !reflect.DeepEqual(done.Removed, []string{"channel old", "sink out"}) {
			t.Errorf("%s: removed %q", kind, done.Removed)
		}
		agenttest.Eventually(t, "it is given up", func() bool { return strings.Contains(a.Log(), "removed before it was drained") })
		agenttest.Eventually(t, "they are accounted for", func() bool {
			total := a.Status().Total
			return total == want || kind == "file" && total.Queued+total.DeadLettered == 40 // a put may miss the short timeout
		})

		if kind == "file" {
			agenttest.Eventually(t, "health says so", func() bool {
				return slices.ContainsFunc(a.Status().Problems, func(p status.Problem) bool { return p.Name == "stranded" })
			})
			_, err := adminOf(t, a).Adopt(t.Context(), "old", "new")
			must(t, err)
		}
		_, err := adminOf(t, a).Replay(t.Context(), admin.Replay{To: "new"})
		must(t, err)
		got := agenttest.Bodies(a.Await("other", 40))
		stop(t, a)
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(numbered(40)))) || a.Status().Problems != nil {
			t.Errorf("%s: got %q, and the problems %v", kind, got, a.Status().Problems)
		}
	}
}

func TestAReloadSeesThatAnotherAgentHasDrainedStrandedEvents(t *testing.T) {
	t.Parallel()
	a := backedUp(t, "file")
	stop(t, a)
	a = agenttest.Start(t, setup(a.Dir, pipelineOf("new", "memory", "other", "capture")))
	_, err := a.Reload(t.Context())
	must(t, err)
	if problems := a.Status().Problems; len(problems) != 1 || !strings.HasPrefix(problems[0].Reason, "40 events") {
		t.Fatalf("the problems are %v", problems)
	}

	other := agenttest.Drain(t, setup("", `
			channels.c = { type = "file", path = '`+a.DataDir()+`/channels/old' }
			sinks.out = { type = "capture", channel = "c" }`))
	wantBodies(t, other.Received("out"), numbered(40)...)
	_, err = a.Reload(t.Context())
	must(t, err)
	if problems := a.Status().Problems; problems != nil {
		t.Errorf("the problems are still %v", problems)
	}
}

func TestARenamedSourceGoesOnWhereItWas(t *testing.T) {
	t.Parallel()
	config := func(name, keys string) string {
		return `sources.` + name + ` = { type = "counter", channels = "c", ` + keys + ` }
			channels.c.type = "file"
			sinks.out = { type = "capture", channel = "c" }`
	}
	a := agenttest.Start(t, setup("", config("first", "to = 10")))
	a.Await("out", 10)
	edit(t, a, config("second", "to = 10"), "source second")
	edit(t, a, config("second", "to = 20"), "source second")
	wantBodies(t, a.Await("out", 20), numbered(20)...)
	stop(t, a)

	wantBodies(t, agenttest.Drain(t, setup(a.Dir, config("first", "to = 20"))).Received("out"))
	wantBodies(t, agenttest.Drain(t, setup(a.Dir, config("first", "to = 25"))).Received("out"), numbered(25)[20:]...)
	wantBodies(t, agenttest.Drain(t, setup(a.Dir, config("third", "to = 25, id_salt = 'again'"))).Received("out"), numbered(25)...)
}

func TestASourceThatIsChangedOrPutBackGoesOnWhereItWas(t *testing.T) {
	t.Parallel()
	counting := func(to string) string {
		return oneWay + `sources.in = { type = "counter", channels = "c", to = ` + to + ` }`
	}
	a := agenttest.Start(t, setup("", counting("10")))
	a.Await("out", 10)
	edit(t, a, counting("20"), "source in")
	a.Await("out", 20)
	edit(t, a, oneWay)
	edit(t, a, counting("30"), "source in")
	wantBodies(t, a.Await("out", 30), numbered(30)...)
	stop(t, a)
	if a.Status().Total != (status.Account{In: 30, Out: 30}) {
		t.Errorf("the account is %+v", a.Status().Total)
	}
}

func TestBookmarksDoNotRunAheadOfEventsThatAnEarlierWiringLeftInMemory(t *testing.T) {
	t.Parallel()
	config := func(to, channel, sink string) string {
		return `agent.shutdown_timeout = "1ms"
			sources.in = { type = "counter", to = ` + to + `, channels = "` + channel + `" }
			channels = { m.type = "memory", f.type = "file" }
			sinks = { m = { type = "picky", channel = "m" }, f = { type = "` + sink + `", channel = "f" } }`
	}
	a := agenttest.Start(t, setup("", config("10", "m", "picky")))
	agenttest.Eventually(t, "memory holds ten", func() bool { return a.Component("m").Queued == 10 })
	edit(t, a, config("20", "f", "picky"), "source in")
	agenttest.Eventually(t, "the file holds ten", func() bool { return a.Component("f").Queued == 10 })
	crashed := filepath.Join(t.TempDir(), "copy") // a copy of the directory is what a crash would leave
	must(t, os.CopyFS(filepath.Join(crashed, "data/channels"), os.DirFS(filepath.Join(a.Dir, "data/channels"))))
	stop(t, a)

	a = agenttest.Drain(t, setup(crashed, config("20", "f", "capture")))
	wantBodies(t, a.Received("f"), append(numbered(20)[10:], numbered(20)...)...)
}

func TestAChangeThatNeedsARestartChangesNothing(t *testing.T) {
	t.Parallel()
	const config = `
		sources.in = { type = "counter", to = 0, channels = "c" }
		channels.c.type = "file"
		sinks.out = { type = "capture", channel = "c" }
		`
	a := agenttest.Start(t, setup("", config))
	const more = `channels.another.type = "file"
		sinks.more = { type = "capture", channel = "another" }
		`
	for _, next := range []string{
		config + `agent.data_dir = "elsewhere"`,
		more + strings.Replace(config, "to = 0", `to = 0, id_salt = "again"`, 1),
		more + strings.Replace(config, `"file"`, `"spillable"`, 1),
	} {
		if _, err := a.Edit(next); err == nil || !strings.Contains(err.Error(), "needs a restart") || len(a.Status().Components) != 3 {
			t.Errorf("%v, for\n%s", err, next)
		}
	}
	edit(t, a, more+config, "channel another", "sink more") // nothing still holds its directory
}
