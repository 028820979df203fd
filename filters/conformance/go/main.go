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
	arg := string(e.Header("arg"))
	if action, ok := actions[string(name)]; ok {
		action(e, arg)
		return nil
	}
	if action, ok := fallibleActions[string(name)]; ok {
		return action(e, arg)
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

func init() { sluice.Register(sluice.Filter{Setup: setup, Process: process, Tick: tick}) }

func main() {}
