package step

import (
	"errors"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// EmitCost is charged for an emitted event's place in the batch, beyond its bytes.
	EmitCost = 128
	// maxTickOutput takes the place of max_output in a tick, whose output stands for many events.
	maxTickOutput = 256 << 20
)

var (
	// ErrOutput is the error of a step that wrote too much.
	ErrOutput = errors.New("wrote more than max_output for one event; fix the filter or raise max_output")

	errTickOutput = errors.New("wrote too much in one call; emit less in each tick")
)

// Steps is one guest's view of its work. It is not safe for concurrent use.
type Steps struct {
	config   Config
	paths    paths
	watchdog watchdog
	counts   counts // of the current step

	run     run
	current current
}

// run is what lasts for one call of [Guest.RunSteps].
type run struct {
	batch  *pipeline.Batch
	feed   feed
	output int64 // of the finished steps
}

// current is the step that is under way.
type current struct {
	kind   Kind
	event  pipeline.Event
	failed bool
	reason string
	output int64
	// overLimit is set once it has written too much.
	overLimit error
	emitted   pipeline.Event // the latest
	// memory is the size of the batch when the step first used a field, or 0.
	memory int
}

// A feed is where steps come from.
type feed interface {
	// next starts a step.
	next() (Kind, pipeline.Event)
	emit(body []byte) pipeline.Event
	// finish ends the step. If it has failed, reason says why.
	finish(failed bool, reason string)
	// void undoes all that the step has done.
	void()
}

// New returns the Steps for one instance.
func New(config Config) *Steps { return &Steps{config: config} }

// Next finishes the current step, and starts the next.
func (s *Steps) Next() Kind {
	s.finish()
	s.watchdog.progress()
	s.current.kind, s.current.event = s.run.feed.next()
	return s.current.kind
}

// finish ends the current step, if there is one.
func (s *Steps) finish() {
	if s.current.kind == Done {
		return
	}
	s.run.output += min(s.current.output, s.config.MaxOutput) + int64(s.editorBytes())
	s.run.feed.finish(s.current.failed, s.current.reason)
	s.counts.flush(s.config.Host)
	s.current = current{}
}

// Kind returns the kind of the current step, which is [Done] if there is none.
func (s *Steps) Kind() Kind { return s.current.kind }

// Event returns the event of a step of the kind [Event]. The guest may edit it.
func (s *Steps) Event() pipeline.Event { return s.current.event }

// Emit adds an event, and charges the step for it.
func (s *Steps) Emit(body []byte) pipeline.Event {
	s.Charge(EmitCost + len(body))
	if s.current.overLimit != nil {
		body = nil // the step is void, and must take no more memory
	}
	if s.current.overLimit == nil || s.current.emitted == (pipeline.Event{}) {
		s.current.emitted = s.run.feed.emit(body)
	}
	return s.current.emitted
}

// Fail gives up on the current step. When it finishes, all that it has done is undone except its counts, and on_error
// applies. The first reason stands.
func (s *Steps) Fail(reason string) {
	if !s.current.failed {
		s.current.failed = true
		s.current.reason = reason
	}
}

// Failed reports whether [Steps.Fail] was called in the current step.
func (s *Steps) Failed() bool { return s.current.failed }

// Count adds to a counter when the step finishes, so that a step that is tried again counts once.
func (s *Steps) Count(name []byte, n uint64) {
	s.Charge(countCost + len(name))
	if s.current.overLimit == nil {
		s.counts.add(name, n)
	}
}

// Charge counts bytes that the guest has written against the step's max_output.
func (s *Steps) Charge(bytes int) {
	s.current.output += int64(bytes)
	if s.current.output > s.config.MaxOutput {
		s.checkOutput()
	}
}

// checkOutput is apart from [Steps.Charge], so that the compiler inlines that.
func (s *Steps) checkOutput() {
	if s.current.kind != Tick {
		s.exceed(ErrOutput)
	} else if s.current.output > maxTickOutput {
		s.exceed(errTickOutput)
	}
}

func (s *Steps) exceed(limit error) {
	s.current.overLimit = limit
	s.Fail(limit.Error())
}

// Err is not nil once the current step has passed a limit. The step has then failed, and the guest must let it write no more.
func (s *Steps) Err() error { return s.current.overLimit }

// Output returns the bytes that the finished steps of the latest run have added to their batch, roughly.
func (s *Steps) Output() int64 { return s.run.output }
