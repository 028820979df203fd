package main

import (
	"errors"
	"strconv"
	"strings"
	"time"

	sluice "github.com/sluice-stream/sluice/filters/sdk/go"
)

var stateActions = map[string]func(e *sluice.Event, key string){
	"get":    func(e *sluice.Event, key string) { e.SetBody(orNone(e.State().Get([]byte(key)))) },
	"put":    func(e *sluice.Event, key string) { e.State().Put([]byte(key), e.Body(), ttl(e)) },
	"add":    func(e *sluice.Event, key string) { answer(e, e.State().Add([]byte(key), integer(e.Body()), ttl(e))) },
	"delete": func(e *sluice.Event, key string) { e.State().Delete([]byte(key)) },
	"scan": func(e *sluice.Event, prefix string) {
		var entries []string
		for key, value := range e.State().Scan([]byte(prefix)) {
			entries = append(entries, string(key)+"="+string(value))
		}
		e.SetBody([]byte(strings.Join(entries, ",")))
	},
	"clear": func(e *sluice.Event, prefix string) {
		for key := range e.State().Scan([]byte(prefix)) {
			e.State().Delete(key)
		}
	},
	"times": func(e *sluice.Event, _ string) {
		e.SetBody([]byte(strconv.FormatInt(e.State().Time(), 10) + " " + strconv.FormatInt(e.State().Watermark(), 10)))
	},
	"timer":        func(e *sluice.Event, key string) { e.State().SetTimer([]byte(key), integer(e.Body())) },
	"clock-timer":  func(e *sluice.Event, key string) { e.State().SetClockTimer([]byte(key), integer(e.Body())) },
	"cancel":       func(e *sluice.Event, key string) { e.State().CancelTimer([]byte(key)) },
	"cancel-clock": func(e *sluice.Event, key string) { e.State().CancelClockTimer([]byte(key)) },
}

func ttl(e *sluice.Event) time.Duration {
	return time.Duration(integer(e.Header("ttl"))) * time.Millisecond
}

func timer(t *sluice.Timer) error {
	fired := t.State().Add([]byte("fired"), 1, 0)
	t.Count("timers", 1)
	t.Emit([]byte("{}")).Set("key", t.Key()).Set("at", t.Time()).Set("clock", t.IsClock()).Set("n", fired)
	switch string(t.Key()) {
	case "fail":
		return errors.New("bad timer")
	case "panic":
		panic("bad timer")
	case "again":
		if fired < 3 {
			t.State().SetTimer(t.Key(), t.Time())
		}
	}
	return nil
}
