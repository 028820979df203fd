package python

import (
	"errors"
	"math"
	"path"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/abi"
	"github.com/sluice-stream/sluice/runtime/internal/reactor"
)

// failureReporter is imported only when something fails, which is too late for the cache on disk.
const failureReporter = guestAt + "/_sluice_errors.py"

var errStarted = errors.New("this can be done only when the script starts, as in setup")

// starting makes a [handler] that is refused once the script has started.
func starting(handle handler) handler {
	return func(g *guest, r *request) error {
		if g.started {
			return errStarted
		}
		return handle(g, r)
	}
}

func (g *guest) searchPath(*request) error {
	g.answer.tuple(len(g.program.folders))
	for _, f := range g.program.folders {
		g.answer.string(f.at)
	}
	return nil
}

// script answers with the script's path, and with the modules that it may import later and that have not been compiled.
func (g *guest) script(*request) error {
	p := g.program
	modules := []string{failureReporter}
	for _, name := range p.imports.found {
		modules = append(modules, path.Join(scriptAt, name))
	}
	var uncompiled []string
	for _, module := range modules {
		source, _ := p.source([]byte(module)) // each has been found
		if p.bytecode.get([]byte(module), source) == nil {
			uncompiled = append(uncompiled, module)
		}
	}
	g.answer.tuple(2)
	g.answer.string(p.script)
	g.answer.tuple(len(uncompiled))
	for _, module := range uncompiled {
		g.answer.string(module)
	}
	return nil
}

func (g *guest) params(*request) error {
	g.answer.tag(tagDict)
	for _, param := range g.config.Params {
		g.answer.string(param.Name)
		g.answer.string(param.Value)
	}
	g.answer.tag(tagDictEnd)
	return nil
}

func (g *guest) bytecode(r *request) error {
	module := r.text()
	source, found := g.program.source(module)
	if bytecode := g.program.bytecode.get(module, source); found && bytecode != nil {
		g.answer.bytes(bytecode)
	}
	return nil
}

func (g *guest) compiled(r *request) error {
	module := r.text()
	bytecode := r.text()
	if source, found := g.program.source(module); found && r.err == nil {
		g.program.bytecode.put(module, source, bytecode)
	}
	return nil
}

// keepState also comes from each use of sluice.state within a function.
func (g *guest) keepState(*request) error {
	if g.started && !g.traits.KeepsState {
		return errUndeclared
	}
	g.traits.KeepsState = true
	return nil
}

func (g *guest) singleInstance(*request) error {
	g.traits.SingleInstance = true
	return nil
}

func (g *guest) tickEvery(r *request) error {
	ms := r.integer()
	if ms < 1 || ms > math.MaxUint32 {
		return errors.New("ticks must be from 1 ms to 49 days apart")
	}
	g.traits.TickInterval = time.Duration(ms) * time.Millisecond
	return nil
}

// declareHandlers learns whether the script has the functions on_timer and tick.
func (g *guest) declareHandlers(r *request) error {
	g.traits.HasTimers = r.bool()
	g.traits.KeepsState = g.traits.KeepsState || g.traits.HasTimers
	hasTick := r.bool()
	switch ticks := g.traits.TickInterval > 0; {
	case ticks && !hasTick:
		g.end(errors.New("the script asks for ticks, but has nothing to call; write `def tick(tick):`"))
	case hasTick && !ticks:
		g.end(errors.New("the script's tick would never be called; call config.tick_every in setup"))
	}
	return nil
}

// broken takes a reason, and whether that is only about the code. Any other may quote a secret or a lookup file.
func (g *guest) broken(r *request) error {
	reason := abi.Reason(r.text())
	if aboutCode := r.bool(); !aboutCode {
		reason = pipeline.Private(reason)
	}
	g.end(errors.New(reason))
	return nil
}

func (g *guest) refuse(r *request) error {
	g.end(reactor.Refusal(abi.Reason(r.text())))
	return nil
}

// end stops the interpreter for a reason that is no trap. It does not return.
func (g *guest) end(reason error) {
	g.err = reason
	g.abort(reason)
}
