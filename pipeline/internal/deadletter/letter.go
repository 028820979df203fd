package deadletter

import (
	"regexp"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/flat"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

const (
	maxReasonBytes = 8 << 10
	// letterOverhead is about what the journal stores for each letter, beside its body and headers.
	letterOverhead = 32
)

// StopReason is the reason given to an event that was dead-lettered only because the agent stopped. The next start
// replays it.
const StopReason = "the agent stopped before this event could pass; the next start sends it on"

// cutReason recognises, by its reason, a truncated event that was stored without the header [flat.DeadCut].
var cutReason = regexp.MustCompile(`only (the first \d+|those) (are|were|that fit were) kept|part of a multi-line event of more than|` +
	`the connection (ended after|was closed before)|^the event has more than 1024 headers$`)

// Letters collects dead letters on their way to the store. The zero value is empty.
type Letters struct {
	batch   *pipeline.Batch
	from    *stage.Stage // the last stage that added one
	owner   string
	stopped bool // some have the [StopReason]
}

// Add copies an event that came from a source and failed at a stage. channels gives the channel's name for each bit of
// the event's routes. It is nil if the stage is a channel or a sink, since the event has been routed by then.
func (l *Letters) Add(failure pipeline.Failure, source string, at *stage.Stage, channels []string) {
	if l.batch == nil {
		l.batch = pipeline.NewBatch()
	}
	l.from = at
	l.owner = Owner(source, at.Label())
	l.stopped = l.stopped || failure.Reason == StopReason

	e := l.batch.AddCopy(failure.Event)
	e.SetHeader(flat.DeadSource, []byte(source))
	e.SetHeader(flat.DeadStage, []byte(at.Label()))
	e.SetHeader(flat.DeadReason, []byte(failure.Reason[:min(len(failure.Reason), maxReasonBytes)]))
	e.SetHeader(flat.DeadTime, time.Now().UTC().AppendFormat(nil, "2006-01-02T15:04:05.000Z"))
	required, optional := batches.Routes(failure.Event)
	setRoutes(e, flat.DeadRoutes, required, channels)
	setRoutes(e, flat.DeadOptionalRoutes, optional, channels)
	e.RemoveHeader(flat.DeadPassed) // a sender must not choose what a replay skips
}

// SetPassed notes which of a channel's interceptors the event of the last letter had passed.
func (l *Letters) SetPassed(names []string) {
	if len(names) > 0 {
		l.batch.At(l.batch.Len()-1).SetHeader(flat.DeadPassed, []byte(strings.Join(names, ",")))
	}
}

func setRoutes(e pipeline.Event, header string, routes uint64, channels []string) {
	var names []string
	for i, name := range channels {
		if routes>>i&1 != 0 {
			names = append(names, name)
		}
	}
	if names == nil {
		e.RemoveHeader(header) // a sender must not choose the routes of a replay
		return
	}
	e.SetHeader(header, []byte(strings.Join(names, ",")))
}

// Len returns the number of letters.
func (l *Letters) Len() int {
	if l.batch == nil {
		return 0
	}
	return l.batch.Len()
}

// Take returns the letters, which are then not to be stored.
func (l *Letters) Take() (letters []Letter) {
	for i := range l.Len() {
		letters = append(letters, letterOf(journal.Entry{Event: l.batch.At(i)}))
	}
	*l = Letters{}
	return letters
}

func (l *Letters) bytes() int64 { return l.batch.Size().Bytes + letterOverhead*int64(l.Len()) }

// Owner returns the label of the component whose quota a letter counts against: the sink that rejected it, or else its
// source.
func Owner(source, stage string) string {
	if strings.HasPrefix(stage, string(pipeline.KindSink)+" ") {
		return stage
	}
	return string(pipeline.KindSource) + " " + source
}

// Letter is a stored dead letter.
type Letter struct {
	Ref
	Source, Stage, Reason string
	Time                  time.Time
	// Routes and OptionalRoutes are the channels that earlier stages chose, with commas between them.
	Routes, OptionalRoutes string
	// Passed lists in the same way the interceptors of a channel that the event had passed, if one of them failed it.
	Passed string
	// Cut says that the letter holds only a part of its event.
	Cut bool
	// Event is as it entered the stage. It is valid until the function that was given it returns.
	Event pipeline.Event
}

// Ref identifies a stored letter.
type Ref struct {
	// Number is its place in the store.
	Number uint64
	owner  string
	bytes  int64
}

func letterOf(e journal.Entry) Letter {
	bytes := e.Bytes() + letterOverhead
	take := func(header string) string {
		defer e.RemoveHeader(header)
		return string(e.Header(header))
	}
	l := Letter{
		Source: take(flat.DeadSource), Stage: take(flat.DeadStage), Reason: take(flat.DeadReason),
		Routes: take(flat.DeadRoutes), OptionalRoutes: take(flat.DeadOptionalRoutes),
		Passed: take(flat.DeadPassed),
		Event:  e.Event,
	}
	l.Ref = Ref{e.Number, Owner(l.Source, l.Stage), bytes}
	l.Cut = take(flat.DeadCut) != "" || l.Stage == Owner(l.Source, "") && cutReason.MatchString(l.Reason)
	var err error
	if l.Time, err = time.Parse(time.RFC3339, take(flat.DeadTime)); err != nil {
		l.Time = e.Put
	}
	return l
}

// Retry is the result of replaying some letters.
type Retry struct {
	// Safe is closed when the events that passed are safe.
	Safe <-chan struct{}
	// Failed holds those that did not pass. They are not stored yet.
	Failed Letters
	// Kept counts more that did not pass, and are stored already.
	Kept int
}
