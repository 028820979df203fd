// Package sluicetest runs the registered filter in go test, with no Wasm and no agent:
//
//	filter, err := sluicetest.Start(sluicetest.Config{})
//	...
//	result := filter.Send(sluicetest.Event{Body: "DEBUG cache miss"})
//
// It stands in for the host, with fields, state and timers. It has no sandbox and takes any channel's name. Its time
// starts at 0, and serves as both the clock for timers and the watermark. An event's timestamp header moves that time
// forward, as does [Filter.AdvanceTo]. No event is late. To test lateness, limits and restarts, use `sluice filter test`.
package sluicetest

import (
	"errors"
	"maps"
	"strconv"
	"sync"

	"github.com/sluice-stream/sluice/filters/sdk/go/internal/native"
)

// Config is what the agent's config would give the filter.
type Config struct {
	// Params holds JSON text for each param that would not be a string.
	Params map[string]string
	// Files holds the content of each lookup file, by its name.
	Files map[string]string
}

// Event is an event that goes in or comes out.
type Event struct {
	Body string
	// NoBody marks a missing body, as in a Kafka tombstone.
	NoBody  bool
	Headers map[string]string
	// Channels are those that the filter has routed the event to, sorted.
	Channels []string
}

// Result is what a filter has made of its input.
type Result struct {
	Events []Event
	// Failures holds the reason for each event or timer that failed.
	Failures []string
}

// Bodies returns the body of each event.
func (r Result) Bodies() (bodies []string) {
	for _, e := range r.Events {
		bodies = append(bodies, e.Body)
	}
	return bodies
}

// Filter is one instance of the registered filter, with a state of its own. Package variables are shared by all.
type Filter struct{ host *host }

// Start runs the filter's Setup, and returns an error if that refuses the config.
func Start(config Config) (*Filter, error) {
	h := &host{guest: native.NewGuest(), files: config.Files, counters: map[string]uint64{}}
	h.state.entries = map[slot]entry{}
	f := &Filter{h}
	result := f.call(func() {
		h.step(nil, func() { h.keepsState, h.state.hasTimers = h.guest.Init(config.Params) })
	})
	if len(result.Failures) > 0 {
		return nil, errors.New(result.Failures[0])
	}
	return f, nil
}

// Send passes events through the filter. The result also has what came of the timers that they made due.
func (f *Filter) Send(events ...Event) Result {
	h := f.host
	return f.call(func() {
		for _, e := range events {
			at, err := strconv.ParseInt(e.Headers["timestamp"], 10, 64)
			if err != nil {
				at = h.state.watermark
			}
			h.advanceTo(at)
			h.state.now = at
			h.state.expired = h.state.watermark
			e.Headers = maps.Clone(e.Headers)
			e.Channels = nil
			h.step(&e, func() { h.guest.Process(e.bytes(), e.Headers) })
		}
	})
}

// AdvanceTo moves the time forward to Unix milliseconds, and fires the timers that are then due.
func (f *Filter) AdvanceTo(millis int64) Result {
	return f.call(func() { f.host.advanceTo(millis) })
}

// Tick calls the filter's Tick function.
func (f *Filter) Tick(last bool) Result {
	h := f.host
	return f.call(func() {
		h.step(nil, func() { h.guest.Tick(last) })
	})
}

// Counter returns all that the filter has added to a counter.
func (f *Filter) Counter(name string) uint64 { return f.host.counters[name] }

// State returns the keys that have not expired, with their values.
func (f *Filter) State() map[string]string {
	values := map[string]string{}
	for slot, entry := range f.host.state.entries {
		if slot.kind == valueKind && entry.time > f.host.state.watermark {
			values[slot.key] = entry.value
		}
	}
	return values
}

// calling guards native.Current against parallel tests.
var calling sync.Mutex

func (f *Filter) call(work func()) Result {
	calling.Lock()
	defer calling.Unlock()
	native.Current = f.host
	defer func() { native.Current = nil }()
	f.host.result = Result{}
	work()
	return f.host.result
}

func (e *Event) bytes() []byte {
	if e.NoBody {
		return nil
	}
	return []byte(e.Body)
}
