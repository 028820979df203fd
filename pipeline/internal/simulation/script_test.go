package simulation

import (
	"fmt"
	"testing/synctest"
	"time"
)

// action is one line of a script.
type action struct {
	text string
	do   func(*simulation)
}

// drawScript returns some dozens of actions, at the end of which all faults are over and the agent has stopped.
func drawScript(d *dice, t topology) (script []action) {
	for range 25 {
		script = append(script, supply(owner(pick(d, t.sources...).name), 1+d.IntN(20)))
		if d.oneIn(2) {
			script = append(script, drawFault(d, t))
		}
		script = append(script, wait(pick[time.Duration](d, 1, 15, 40, 130, 400, 1500)*time.Millisecond))

		switch roll := d.IntN(40); {
		case roll < 10:
			next := t.edited(d)
			script = append(script, reload(t, next))
			t = next
		case roll < 11:
			script = append(script, reload(t, t.edited(d).broken(d)))
		case roll < 15:
			script = append(script, replay)
		case roll < 17:
			script = append(script, stop, start(t))
		case roll < 18:
			script = append(script, stop, replayStopped, start(t))
		case roll < 19:
			script = append(script, sinksDown, wait(300*time.Millisecond), stop, start(t))
		case roll < 20:
			next := t.edited(d)
			script = append(script, stop, startEdited(t, next))
			t = next
		case roll < 22, roll < 26 && d.exactlyOnce:
			script = append(script, crash, start(t))
		}
	}

	t.deadLetterBytes = 0 // a full store would hold events back for ever
	if d.oneIn(2) {
		return append(script, stop, heal, drain(t))
	}
	return append(script, heal, reloadDeadLetters, replay, settle, stop, drain(t))
}

func drawFault(d *dice, t topology) action {
	duration := pick[time.Duration](d, 50, 300, 2000, 6000) * time.Millisecond
	s := pick(d, t.sources...)
	switch roll := d.IntN(6); {
	case roll == 0:
		return inject(s.name, pick(d, sourceFaults...), duration)
	case roll < 3 && len(s.interceptors) > 0:
		return inject(pick(d, s.interceptors...).name, pick(d, interceptorFaults...), duration)
	}
	sink := pick(d, pick(d, t.destinations...).sinks...)
	switch {
	case sink.kind == "committing" && d.oneIn(2):
		return inject(sink.name+"."+pick(d, commitSteps...), pick(d, commitFaults...), duration)
	case sink.kind == "plain" && d.oneIn(5):
		return inject(sink.name, takesHalf, duration)
	}
	return inject(sink.name, pick(d, writeFaults...), duration)
}

func supply(feed string, events int) action {
	return action{fmt.Sprintf("%s has %d more events", feed, events), func(s *simulation) { s.supply(feed, events) }}
}

func inject(component string, f fault, duration time.Duration) action {
	return action{fmt.Sprintf("%s %s for %s", component, f, duration), func(s *simulation) { s.inject(component, f, duration) }}
}

// wait lets the agent work for a while, and then checks it.
func wait(duration time.Duration) action {
	return action{fmt.Sprint("wait ", duration), func(s *simulation) {
		time.Sleep(duration)
		synctest.Wait()
		s.checkSafety()
	}}
}

func reload(from, to topology) action {
	return action{"reload" + diff(from, to), func(s *simulation) { s.reload(to) }}
}

func startEdited(from, to topology) action {
	return action{"start after an edit" + diff(from, to), start(to).do}
}

func start(t topology) action { return action{"start", func(s *simulation) { s.start(t) }} }
func drain(t topology) action { return action{"drain", func(s *simulation) { s.drain(t) }} }

var (
	stop          = action{"stop", (*simulation).stop}
	crash         = action{"crash", (*simulation).crash}
	replay        = action{"replay the dead letters", (*simulation).replay}
	replayStopped = action{"replay the dead letters while the agent is stopped", (*simulation).replayStopped}
	settle        = action{"wait until nothing is queued", (*simulation).settle}
	heal          = action{"all faults end", (*simulation).heal}

	sinksDown = action{"every sink fails for 5s", func(s *simulation) {
		for _, d := range s.current().destinations {
			for _, sink := range d.sinks {
				s.inject(sink.name, fails, 5*time.Second)
			}
		}
	}}
	reloadDeadLetters = action{"reload with room for all dead letters", func(s *simulation) {
		t := s.current()
		t.deadLetterBytes = 0
		s.reload(t)
	}}
)
