package sluicetest_test

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"

	sluice "github.com/sluice-stream/sluice/filters/sdk/go"
	"github.com/sluice-stream/sluice/filters/sdk/go/sluicetest"
)

func start(t *testing.T, f sluice.Filter, config sluicetest.Config) *sluicetest.Filter {
	t.Helper()
	sluice.Register(f)
	filter, err := sluicetest.Start(config)
	if err != nil {
		t.Fatal(err)
	}
	return filter
}

func TestEditsRoutesFilesAndTicks(t *testing.T) {
	filter := start(t, sluice.Filter{
		Process: func(e *sluice.Event) error {
			content, err := sluice.ReadFile("hosts")
			e.Route("b")
			e.Emit(content).Route("a").RemoveHeader("old")
			e.SetHeader("missing", fmt.Append(nil, e.Body() == nil))
			return err
		},
		Tick: func(tick *sluice.Tick) { tick.Emit(fmt.Append(nil, tick.Last())) },
	}, sluicetest.Config{Files: map[string]string{"hosts": "web-1"}})

	in := sluicetest.Event{NoBody: true, Headers: map[string]string{"old": "1"}}
	want := []sluicetest.Event{
		{NoBody: true, Headers: map[string]string{"old": "1", "missing": "true"}, Channels: []string{"b"}},
		{Body: "web-1", Headers: map[string]string{}, Channels: []string{"a", "b"}},
	}
	if got := filter.Send(in); !reflect.DeepEqual(got.Events, want) || len(in.Headers) != 1 {
		t.Errorf("got %+v from %+v", got, in)
	}
	if got := filter.Tick(true).Bodies(); !slices.Equal(got, []string{"true"}) {
		t.Errorf("the last tick gives %q", got)
	}
}

func TestARefusalIsAnError(t *testing.T) {
	sluice.Register(sluice.Filter{
		Setup:   func(s *sluice.Setup) error { return errors.New(s.Param("why", "")) },
		Process: func(*sluice.Event) error { return nil },
	})
	if _, err := sluicetest.Start(sluicetest.Config{Params: map[string]string{"why": "no way"}}); err == nil || err.Error() != "no way" {
		t.Errorf("got %v", err)
	}
}

func TestAPanicNamesItsValueAndPlace(t *testing.T) {
	var value any
	filter := start(t, sluice.Filter{Process: func(*sluice.Event) error { panic(value) }}, sluicetest.Config{})
	_, _, line, _ := runtime.Caller(0)
	for text, v := range map[string]any{
		"words": "words", "7": 7, "1s": time.Second, "bad": errors.New("bad"), "a value of type []int": []int{1},
	} {
		value = v
		want := fmt.Sprintf("panic: %s (at sluicetest_test.go:%d)", text, line-1)
		if got := filter.Send(sluicetest.Event{}); !slices.Equal(got.Failures, []string{want}) {
			t.Errorf("got %q, want %q", got.Failures, want)
		}
	}
}

func TestSetTakesEachKindOfValue(t *testing.T) {
	type level string
	filter := start(t, sluice.Filter{Process: func(e *sluice.Event) error {
		for _, value := range []any{level("a"), []byte("b"), sluice.JSON("[1]"), uint64(1 << 63), float32(0.1), 1e6, 1e21, nil} {
			e.Set("-1", value)
		}
		return nil
	}}, sluicetest.Config{})
	want := []string{`["a","b",[1],9223372036854775808,0.1,1000000,1e+21,null]`}
	if got := filter.Send(sluicetest.Event{Body: "[]"}); !slices.Equal(got.Bodies(), want) {
		t.Errorf("got %+v", got)
	}
}

func TestAClockTimerFiresWhenTheTimeIsMoved(t *testing.T) {
	filter := start(t, sluice.Filter{
		Setup: func(s *sluice.Setup) error {
			s.UseTimers()
			return nil
		},
		Process: func(e *sluice.Event) error {
			e.State().SetClockTimer(e.Body(), 1000)
			return nil
		},
		Timer: func(timer *sluice.Timer) error {
			timer.Emit(fmt.Appendf(nil, "%s %d %t", timer.Key(), timer.Time(), timer.IsClock()))
			return nil
		},
	}, sluicetest.Config{})
	filter.Send(sluicetest.Event{Body: "key"})
	early := filter.AdvanceTo(999).Bodies()
	if got := filter.AdvanceTo(5000).Bodies(); early != nil || !slices.Equal(got, []string{"key 1000 true"}) {
		t.Errorf("got %q, and then %q", early, got)
	}
}
