package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

const tapped = oneWay + `
	sources.in = { type = "feed", interceptors = "one", channels = "c" }
	interceptors.one = { type = "script", mark = "${MARK:-!}", when = { topic = "x" } }
`

// firstSample feeds events once the tap is in place, and describes the first sample.
func firstSample(t *testing.T, a *agenttest.Agent, component string, rate int, events ...agenttest.Event) (text string) {
	enough := errors.New("enough")
	err := adminOf(t, a).Remote().Tap(t.Context(), component, rate, func(s admin.Sample) error {
		if len(s.Effects) == 0 {
			a.Feed("in", events...)
			return nil
		}
		for _, e := range s.Effects {
			text += fmt.Sprintf("%s%s:", e.In.Body, e.In.Headers)
			for _, out := range e.Out {
				text += " " + string(out.Body)
			}
			text += fmt.Sprintf(" %v %s\n", e.Dropped, e.Reason)
		}
		return enough
	})
	if !errors.Is(err, enough) {
		t.Fatal(err)
	}
	return text
}

func TestATapShowsEachEventBeforeAndAfterAStep(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", tapped))
	got := firstSample(t, a, "one", 100, tagged("a", "topic", "x"), tagged("passed over", "topic", "y"),
		tagged("drop", "topic", "x"), tagged("split", "topic", "x"), tagged("fail", "topic", "x"))
	const want = "a[[topic x]]: a! false \ndrop[[topic x]]: true \nsplit[[topic x]]: split! half false \nfail[[topic x]]: false told to\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestATapOnAnyOtherComponentKeepsToItsRate(t *testing.T) {
	t.Parallel()
	for _, component := range []string{"in", "c", "sink/out"} {
		a := agenttest.Start(t, setup("", tapped))
		if got := firstSample(t, a, component, 2, agenttest.Lines(numbered(100)...)...); got != "0[]: false \n1[]: false \n" {
			t.Errorf("%s: got %q", component, got)
		}
	}
}

func TestATapThatIsNotReadHoldsNothingUp(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", tapped))
	_ = adminOf(t, a).Remote().Tap(t.Context(), "in", admin.MaxTapRate, func(admin.Sample) error {
		for range 100 { // more than the socket and the watcher hold
			a.Feed("in", agenttest.Lines(strings.Repeat("x", 100<<10))...)
		}
		a.Await("out", 100)
		stop(t, a)
		return context.Canceled
	})
	if got := len(a.Received("out")); got != 100 {
		t.Errorf("%d events arrived", got)
	}
}

func TestComponentsAreDescribedByName(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup("", strings.ReplaceAll(tapped, "sinks.out", "sinks.c")))
	if d, err := adminOf(t, a).Remote().Describe(t.Context(), "one"); err != nil || d.Keys != "mark = \"!\"\n" || d.ConfigDir != a.Dir {
		t.Errorf("got %+v: %v", d, err)
	}
	for name, want := range map[string]string{"onee": `did you mean "one"?`, "c": "say channel/c or sink/c"} {
		if _, err := adminOf(t, a).Remote().Describe(t.Context(), name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
