package python

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/abi"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

// A handler reads a request's arguments, carries it out and writes its answer. Its error is raised in the script.
// It must change nothing if the request has an error.
type handler func(g *guest, r *request) error

// handlers holds each request by its name, which is its first value. sluice.testing answers the same requests.
var handlers = map[string]handler{
	"next":      (*guest).nextStep,
	"emit":      (*guest).emit,
	"fail":      (*guest).fail,
	"count":     (*guest).count,
	"log":       (*guest).log,
	"read_file": (*guest).readFile,

	"body":     reading((*guest).body),
	"bytes":    reading((*guest).bytes),
	"has_body": reading((*guest).hasBody),
	"header":   reading((*guest).header),
	"headers":  reading((*guest).headers),
	"get":      reading((*guest).get),
	"get_json": reading((*guest).getJSON),
	"is_json":  reading((*guest).isJSON),

	"set_body":      editing((*guest).setBody),
	"remove_body":   editing((*guest).removeBody),
	"set_header":    editing((*guest).setHeader),
	"remove_header": editing((*guest).removeHeader),
	"set":           editing((*guest).set),
	"set_json":      editing((*guest).setJSON),
	"remove":        editing((*guest).remove),
	"route":         editing((*guest).route),
	"drop":          editing((*guest).drop),

	"state_get":    stateful((*guest).stateGet),
	"state_put":    stateful((*guest).statePut),
	"state_add":    stateful((*guest).stateAdd),
	"state_delete": stateful((*guest).stateDelete),
	"state_scan":   stateful((*guest).stateScan),
	"set_timer":    stateful((*guest).setTimer),
	"cancel_timer": stateful((*guest).cancelTimer),
	"time":         stateful((*guest).time),
	"watermark":    stateful((*guest).watermark),

	"search_path":     (*guest).searchPath,
	"script":          (*guest).script,
	"params":          (*guest).params,
	"bytecode":        (*guest).bytecode,
	"compiled":        (*guest).compiled,
	"keep_state":      (*guest).keepState,
	"single_instance": starting((*guest).singleInstance),
	"tick_every":      starting((*guest).tickEvery),
	"handlers":        starting((*guest).declareHandlers),
	"broken":          starting((*guest).broken),
	"refuse":          starting((*guest).refuse),
}

// serve carries out one request.
func (g *guest) serve(data []byte) error {
	if g.life.Err() != nil { // a loop of slow requests burns little fuel, and would be interrupted late
		g.abort(errStopped)
	}
	r := &g.request
	r.reset(data)
	handle := handlers[string(r.text())]
	if handle == nil {
		return errMalformed
	}
	err := handle(g, r)
	if r.err != nil {
		return r.err
	}
	return err
}

// nextStep finishes the current step, and answers with the next, pausing until there is one.
func (g *guest) nextStep(*request) error {
	kind := step.Done
	if g.started {
		kind = g.steps.Next()
	}
	g.started = true
	for kind == step.Done {
		g.handles.clear()
		g.instance.Lap()
		if !g.pause(struct{}{}) {
			g.abort(errStopped)
		}
		kind = g.steps.Next()
	}
	g.instance.Lap()
	id := g.handles.begin(g.steps.Event())
	switch kind {
	case step.Event:
		g.answer.integer(id)
	case step.Tick:
		g.answer.tuple(3)
		g.answer.string("tick")
		g.answer.integer(id)
		g.answer.bool(g.steps.IsLast())
	default:
		return g.describeTimer(id, kind == step.ClockTimer)
	}
	return nil
}

// handles numbers the current step and the events that it has emitted. The numbers go on from step to step, so that a
// script cannot mistake an event that it has kept for a later one.
type handles struct {
	first  int64
	events []pipeline.Event // the first is the step's own, which only an event has
}

var errStale = errors.New("this event, timer or tick is from an earlier call; keep its values, not the object")

func (h *handles) clear() {
	// A number that fits in 30 bits is the quickest for the interpreter.
	h.first = (h.first + int64(len(h.events))) % (math.MaxInt32 / 4)
	clear(h.events)
	h.events = h.events[:0]
}

func (h *handles) begin(e pipeline.Event) (id int64) {
	h.clear()
	return h.add(e)
}

func (h *handles) add(e pipeline.Event) (id int64) {
	h.events = append(h.events, e)
	return h.first + int64(len(h.events)) - 1
}

// isStep reports whether id is that of the current step.
func (h *handles) isStep(id int64) bool { return id == h.first && len(h.events) > 0 }

func (g *guest) emit(r *request) error {
	if !g.handles.isStep(r.integer()) {
		return errStale
	}
	body := r.value()
	if r.err != nil {
		return r.err
	}
	emitted := g.steps.Emit(body)
	if err := g.steps.Err(); err != nil {
		return err
	}
	g.answer.integer(g.handles.add(emitted))
	return nil
}

func (g *guest) fail(r *request) error {
	if !g.handles.isStep(r.integer()) {
		return errStale
	}
	g.steps.Fail(abi.Reason(r.text()))
	return nil
}

func (g *guest) count(r *request) error {
	name := r.text()
	amount := r.integer()
	switch {
	case r.err != nil:
	case amount < 0:
		return errors.New("a counter cannot go down")
	case g.started:
		g.steps.Count(name, uint64(amount))
	default:
		g.config.Steps.Host.Count(name, uint64(amount))
	}
	return g.steps.Err()
}

func (g *guest) log(r *request) error {
	var level slog.Level
	if err := level.UnmarshalText(r.text()); err != nil {
		return errMalformed
	}
	g.instance.Log(level, r.text())
	return nil
}

func (g *guest) readFile(r *request) error {
	name := r.text()
	path, granted := g.config.Sandbox.Files[string(name)]
	if !granted {
		return fmt.Errorf("there is no lookup file %.100q; add it to the filter's key files", name)
	}
	if info, err := os.Stat(path); err == nil && info.Size() > g.config.Sandbox.MemoryLimit {
		return fmt.Errorf("the lookup file %q is larger than memory_limit", name)
	}
	content, err := os.ReadFile(path)
	g.answer.bytes(content)
	return err
}
