package javascript

import (
	"github.com/sluice-stream/sluice/runtime/internal/quickjs"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

// hooks are the values of guest/main.js that the loop over the steps needs.
type hooks struct {
	onEvent quickjs.Value
	// newEvent makes an object for events. It takes the one before, if there is one, and makes that useless.
	newEvent quickjs.Value
	// onOther handles any other step, and takes its kind and whether it is the last tick.
	onOther quickjs.Value
	// afterStep takes what a handler has returned or thrown, and whether it threw.
	afterStep quickjs.Value
}

func (g *guest) attach(args quickjs.Args) (quickjs.Value, error) {
	g.hooks = hooks{g.vm.Keep(args[0]), g.vm.Keep(args[1]), g.vm.Keep(args[2]), g.vm.Keep(args[3])}
	return quickjs.Undefined, nil
}

// runSteps is a native, so that a whole batch takes one call into the sandbox. The loop is in Go because each call of a
// function in JavaScript costs as much as editing a field.
func (g *guest) runSteps(quickjs.Args) (quickjs.Value, error) {
	for kind := g.steps.Next(); kind != step.Done; kind = g.steps.Next() {
		if reported := g.runStep(kind); reported.Threw() {
			return reported, nil
		}
		g.forgetBody()
		g.hasEmitted = false
	}
	return quickjs.Undefined, nil
}

// runStep runs a handler, and the promises that it makes. Its result has thrown only if the SDK itself has.
func (g *guest) runStep(kind step.Kind) quickjs.Value {
	var result quickjs.Value
	if kind == step.Event {
		result = g.handleEvent()
	} else {
		result = g.vm.Invoke(g.hooks.onOther, quickjs.Int(int64(kind)), quickjs.Bool(g.steps.IsLast()))
	}
	reported := quickjs.Undefined
	threw := result.Threw()
	if threw {
		result = g.vm.Catch()
	}
	if threw || result != quickjs.Undefined || g.vm.HasJobs() {
		reported = g.vm.Invoke(g.hooks.afterStep, result, quickjs.Bool(threw))
		g.vm.Release(result)
	}
	return reported
}

// handleEvent gives the script the same object as before, which saves making one, unless the script has kept that.
func (g *guest) handleEvent() quickjs.Value {
	if g.event == quickjs.Undefined || g.vm.IsShared(g.event) {
		event := g.vm.Invoke(g.hooks.newEvent, g.event, quickjs.Undefined)
		g.vm.Release(g.event)
		g.event = quickjs.Undefined
		if event.Threw() {
			return event
		}
		g.event = event
	}
	return g.vm.Invoke(g.hooks.onEvent, g.event, quickjs.Undefined)
}
