package reactor

import (
	"errors"

	"github.com/sluice-stream/sluice/runtime/internal/step"
)

// eventStep returns the steps, with the reply so far applied to the current event.
func (g *Guest) eventStep() *step.Steps {
	s := g.catchUp()
	if s.Kind() != step.Event {
		panic(errors.New("a timer has no event whose fields could be read"))
	}
	return s
}

func (g *Guest) importField(stack []uint64) {
	s := g.eventStep()
	value, err := s.Field(s.Event(), g.instance.Argument(stack))
	if err != nil {
		s.Fail(err.Error())
	}
	stack[0] = g.give(value, stack[2:])
}

func (g *Guest) importBody(stack []uint64) {
	s := g.eventStep()
	stack[0] = g.give(s.Body(s.Event()), stack)
}

func (g *Guest) importIsJSON(stack []uint64) {
	s := g.eventStep()
	stack[0] = 0
	if s.IsJSON(s.Event()) {
		stack[0] = 1
	}
}
