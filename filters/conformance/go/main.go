// This is the conformance guest in Go. The README beside this folder specifies it.
package main

import (
	"errors"
	"strconv"
	"time"

	sluice "github.com/sluice-stream/sluice/filters/sdk/go"
)

var (
	greeting string
	seen     int64
)

func setup(s *sluice.Setup) error {
	if reason, ok := s.LookupParam("refuse"); ok {
		return errors.New(reason)
	}
	if _, ok := s.LookupParam("single"); ok {
		s.SingleInstance()
	}
	if _, ok := s.LookupParam("state"); ok {
		s.KeepState()
	}
	if _, ok := s.LookupParam("timers"); ok {
		s.UseTimers()
	}
	millis, err := s.IntParam("tick_ms", 0)
	if millis > 0 {
		s.TickEvery(time.Duration(millis) * time.Millisecond)
	}
	s.Count("setups", 1)
	greeting = s.Param("greeting", "unset")
	return err
}

func process(e *sluice.Event) error {
	name := e.Header("do")
	if name == nil {
		return nil
	}
	if err := act(e, string(name), string(e.Header("arg"))); err != nil {
		return err
	}
	switch string(e.Header("then")) {
	case "fail":
		return errors.New("then")
	case "panic":
		panic("then")
	case "spin":
		actions["spin"](e, "")
	}
	return nil
}

func act(e *sluice.Event, name, arg string) error {
	if action, ok := fallibleActions[name]; ok {
		return action(e, arg)
	}
	for _, group := range []map[string]func(*sluice.Event, string){actions, fieldActions, stateActions} {
		if action, ok := group[name]; ok {
			action(e, arg)
			return nil
		}
	}
	return errors.New("unknown action")
}

func tick(t *sluice.Tick) {
	if seen == 0 && !t.Last() {
		return
	}
	t.EmitWith(func(b []byte) []byte { return strconv.AppendInt(b, seen, 10) }).SetHeader("last", truth(t.Last()))
	t.Count("windows", 1)
	seen = 0
}

func init() { sluice.Register(sluice.Filter{Setup: setup, Process: process, Tick: tick, Timer: timer}) }

func main() {}
