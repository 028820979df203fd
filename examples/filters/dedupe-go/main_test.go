package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/filters/sdk/go/sluicetest"
)

func start(t *testing.T) *sluicetest.Filter {
	filter, err := sluicetest.Start(sluicetest.Config{Params: map[string]string{"within": "1m"}})
	if err != nil {
		t.Fatal(err)
	}
	return filter
}

func TestAnIDIsForgottenInTime(t *testing.T) {
	filter := start(t)
	filter.Send(sluicetest.Event{Body: `{"id":"old"}`})
	filter.AdvanceTo(30_000)
	filter.Send(sluicetest.Event{Body: `{"id":"new"}`})
	filter.AdvanceTo(60_000)
	if got := slices.Collect(maps.Keys(filter.State())); !slices.Equal(got, []string{"new"}) {
		t.Errorf("the state has the keys %q", got)
	}
}

func TestAnIDMayBeLongerThanAKey(t *testing.T) {
	filter := start(t)
	long := sluicetest.Event{Body: `{"id":"` + strings.Repeat("x", 10_000) + `"}`}
	result := filter.Send(long, long)
	if len(result.Events) != 1 || filter.Counter("duplicates") != 1 {
		t.Errorf("%d events came out, and these failed: %q", len(result.Events), result.Failures)
	}
}
