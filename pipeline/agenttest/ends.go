package agenttest

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
)

// ends connects a test to its agent's feed sources and capture sinks, by name.
type ends struct {
	mu       sync.Mutex
	intakes  map[string]pipeline.Intake
	received map[string][]Event
	hooks    map[string]func(context.Context, *pipeline.Batch) error
}

func (e *ends) definitions() []pipeline.Definition {
	e.intakes = map[string]pipeline.Intake{}
	e.received = map[string][]Event{}
	e.hooks = map[string]func(context.Context, *pipeline.Batch) error{}
	return []pipeline.Definition{
		{Kind: pipeline.KindSource, Type: "feed", New: func() any { return &feed{end: end{ends: e}} }},
		{Kind: pipeline.KindSink, Type: "capture", New: func() any { return &capture{end{ends: e}} }},
	}
}

type end struct {
	ends *ends
	env  pipeline.Env
}

func (e *end) Open(_ context.Context, env pipeline.Env) error {
	e.env = env
	return nil
}

type feed struct{ end }

func (f *feed) Run(ctx context.Context, in pipeline.Intake) error {
	f.ends.mu.Lock()
	f.ends.intakes[f.env.Name] = in
	f.ends.mu.Unlock()
	if !f.env.Drain {
		<-ctx.Done()
	}
	return nil
}

type capture struct{ end }

func (c *capture) Write(ctx context.Context, b *pipeline.Batch) error {
	c.ends.mu.Lock()
	hook := c.ends.hooks[c.env.Name]
	c.ends.mu.Unlock()
	var err error
	if hook != nil {
		err = hook(ctx, b)
	}
	outcomes, partial := err.(*pipeline.Outcomes) //nolint:errorlint // a hook returns it as it is
	if !partial && err != nil {
		return err
	}

	c.ends.mu.Lock()
	defer c.ends.mu.Unlock()
	for e := range b.All() {
		if !partial || outcomes.Rejected[e.Index()] == "" && !outcomes.Pending[e.Index()] && outcomes.Postponed[e.Index()].Cause == nil {
			c.ends.received[c.env.Name] = append(c.ends.received[c.env.Name], EventOf(e))
		}
	}
	return err
}

// Intake returns a feed source's way into the pipeline.
func (a *Agent) Intake(source string) (in pipeline.Intake) {
	a.t.Helper()
	Eventually(a.t, fmt.Sprintf("the feed source %q runs", source), func() bool {
		a.ends.mu.Lock()
		defer a.ends.mu.Unlock()
		in = a.ends.intakes[source]
		return in != nil
	})
	return in
}

// Feed sends events through a feed source, in batches of its batch_size. It blocks while the pipeline is full.
func (a *Agent) Feed(source string, events ...Event) {
	a.t.Helper()
	in := a.Intake(source)
	for part := range slices.Chunk(events, in.BatchSize().Events) {
		if err := in.Send(Batch(part...)); err != nil {
			a.t.Errorf("feed %q: %v", source, err)
			return
		}
	}
}

// Received returns what a capture sink has got so far.
func (a *Agent) Received(sink string) []Event {
	a.ends.mu.Lock()
	defer a.ends.mu.Unlock()
	return slices.Clip(a.ends.received[sink])
}

// Await waits until a capture sink has got at least n events, and returns all that it has.
func (a *Agent) Await(sink string, n int) []Event {
	a.t.Helper()
	Eventually(a.t, fmt.Sprintf("the sink %q has %d events", sink, n), func() bool { return len(a.Received(sink)) >= n })
	return a.Received(sink)
}

// Intercept makes a capture sink call hook before each write, or stop doing so if it is nil. The hook may block,
// or return what the write should: the sink keeps only the events that this says were delivered.
func (a *Agent) Intercept(sink string, hook func(context.Context, *pipeline.Batch) error) {
	a.ends.mu.Lock()
	defer a.ends.mu.Unlock()
	a.ends.hooks[sink] = hook
}
