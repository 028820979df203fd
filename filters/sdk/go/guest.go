package sluice

import "errors"

// What the import state_next returns, other than an event's index.
const (
	stepDone       = -1
	stepClockTimer = -3
)

// guest is everything that one instance keeps between calls.
type guest struct {
	filter  Filter
	input   input
	reply   reply
	scratch scratch
	event   Event
	timer   Timer
}

var instance guest

func (g *guest) init(params span) {
	g.reply.reset()
	defer g.failOnPanic()
	if err := g.setUp(params); err != nil {
		g.reply.fail(err.Error())
	}
}

func (g *guest) setUp(params span) error {
	if g.filter.Process == nil {
		return errors.New("the module has no Process function: call sluice.Register from init, not from main")
	}
	if g.filter.Setup != nil {
		setup := Setup{reply: &g.reply, params: map[string]string{}}
		for _, param := range g.input.pairs(params) {
			setup.params[string(g.input.bytes(param.name))] = string(g.input.bytes(param.value))
		}
		if err := g.filter.Setup(&setup); err != nil {
			return err
		}
	}
	if g.reply.tickMillis != 0 && g.filter.Tick == nil {
		return errors.New("the filter calls TickEvery but registers no Tick function")
	}
	if g.reply.flags&flagTimers != 0 && g.filter.Timer == nil {
		return errors.New("the filter calls UseTimers but registers no Timer function")
	}
	return nil
}

// process runs a loop that recovers from a panic, and runs it again after each. A defer is too slow in Wasm to have
// one for each event.
func (g *guest) process(batch span) {
	g.reply.reset()
	g.event.reply = &g.reply
	g.event.input = &g.input
	g.event.scratch = &g.scratch
	events := table[rawEvent](&g.input, batch)
	if g.reply.flags&flagState != 0 {
		for done := false; !done; {
			done = g.runSteps(events)
		}
		return
	}
	for next := 0; next < len(events); next = int(g.reply.cursor) + 1 {
		g.runEvents(events, next)
	}
}

// runEvents leaves the cursor at the last event, or at one that panics.
func (g *guest) runEvents(events []rawEvent, first int) {
	defer g.failOnPanic()
	for i := first; i < len(events); i++ {
		g.reply.cursor = uint32(i)
		g.event.reset(&events[i])
		if err := g.filter.Process(&g.event); err != nil {
			g.reply.fail(err.Error())
		}
	}
}

// runSteps handles the events and timers that the host hands out. It returns false after one that panics.
func (g *guest) runSteps(events []rawEvent) (done bool) {
	defer g.failOnPanic()
	for {
		step := hostNext()
		g.reply.reset()
		if step == stepDone {
			return true
		}
		if err := g.runStep(step, events); err != nil {
			g.reply.fail(err.Error())
		}
	}
}

func (g *guest) runStep(step int32, events []rawEvent) error {
	if step >= 0 {
		g.event.reset(&events[step])
		return g.filter.Process(&g.event)
	}
	g.scratch.used = 0
	g.timer = Timer{reply: &g.reply, scratch: &g.scratch, isClock: step == stepClockTimer}
	return g.filter.Timer(&g.timer)
}

func (g *guest) failOnPanic() {
	if value := recover(); value != nil {
		g.reply.fail(describePanic(value))
	}
}

func (g *guest) tick(last bool) {
	g.reply.reset()
	g.filter.Tick(&Tick{reply: &g.reply, last: last})
}
