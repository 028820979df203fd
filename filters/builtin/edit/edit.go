// Package edit changes the fields and headers of events, in steps that a config lists.
package edit

import (
	"context"
	_ "embed" // for the sample
	"errors"
	"fmt"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/regex"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

//go:embed sample.toml
var sample string

// Interceptor is the type edit.
var Interceptor = pipeline.DefineInterceptor[interceptor]("edit", sample)

type interceptor struct {
	Steps []stepKeys `toml:"steps,required" item:"step"`
	regex.Compiler
	failure.Policy
	document.Shared

	steps []step
	hides secrecy // all that the steps hide
}

func (in *interceptor) Check(pipeline.Env) error {
	var mistakes []error
	in.steps = nil
	wrapped := false
	for i, keys := range in.Steps {
		s, err := keys.compile(in.Compiler)
		if err != nil {
			mistakes = append(mistakes, pipeline.KeyErrorf("steps", "step %d: %w", i+1, err))
		}
		s.number = i + 1
		in.steps = append(in.steps, s)
		in.hides |= s.hides
		if wrapped && s.hides&hidesFields != 0 {
			in.hides |= hidesText
		}
		wrapped = wrapped || keys.wraps()
	}
	return errors.Join(mistakes...)
}

// Open says so if the config expects events to go on that will not.
func (in *interceptor) Open(_ context.Context, env pipeline.Env) error {
	if in.FailureHeader != "" && in.hides != hidesNothing {
		env.Log.Warn("despite failure_header, an event that fails becomes a dead letter if it may hold what a step " +
			"was to hide; to let such events go on, put the steps that hide data in an edit interceptor of their own")
	}
	return nil
}

// MarkFailure lets no event go on with what a step was to hide.
func (in *interceptor) MarkFailure(e pipeline.Event, reason string) bool {
	return in.hides == hidesNothing && in.Policy.MarkFailure(e, reason)
}

// HidesData lets the key "when" find a field in each spelling that the steps do.
func (in *interceptor) HidesData() bool { return in.hides != hidesNothing }

func (in *interceptor) Intercept(_ context.Context, b *pipeline.Batch) error {
	ed := &editor{batch: b, rewriter: regex.Rewriter{SkipEmpty: true}}
	return in.Each(b, func(e pipeline.Event) error {
		ed.splitLimit = 0
		err := ed.run(in.steps, e)
		if err == nil || in.FailureHeader == "" {
			return err
		}
		e.Restore()
		if !in.hides.mayGoOn(e) {
			e.Fail(err.Error())
			return nil
		}
		return err
	})
}

// editor runs steps on the events of one batch, and holds the memory that they reuse.
type editor struct {
	batch     *pipeline.Batch
	evaluator expression.Evaluator
	rewriter  regex.Rewriter

	segments    []*segment // a stack of what selections still seek, at each level of a document
	here, below []*segment // what is sought at one part of a name with dots, and at the next
	headers     []string   // the names that a selection has found
	text        []byte
	json        []byte

	later      []step // the steps after the one that is running
	combined   int    // the bytes that collisions have cost in this event
	splitLimit int    // the batch's memory at which the splitting of this event fails; 0 before it starts
}

// errGone is how an action says that the event has left, so that no more steps apply to it.
var errGone = errors.New("the event is gone")

// stepError is a failure with the number of its step.
type stepError struct {
	step *step
	err  error
}

func (e stepError) Error() string {
	return fmt.Sprintf("step %d (%s): %v", e.step.number, e.step.name, e.err)
}

func (ed *editor) run(steps []step, e pipeline.Event) error {
	ed.combined = 0
	for i := range steps {
		ed.later = steps[i+1:]
		err := ed.apply(&steps[i], e)
		if err == nil {
			continue
		}
		if errors.Is(err, errGone) {
			return nil
		}
		if _, numbered := errors.AsType[stepError](err); numbered { // by a step after a split
			return err
		}
		return stepError{&steps[i], err}
	}
	return nil
}

func (ed *editor) apply(s *step, e pipeline.Event) error {
	if s.when != nil {
		ed.evaluator.FindsDotted = s.hides != hidesNothing
		holds, err := ed.evaluator.Test(s.when, e)
		ed.evaluator.FindsDotted = false
		if err != nil {
			return fmt.Errorf("when: %w", err)
		}
		if !holds {
			return nil
		}
	}
	return s.act(ed, e)
}
