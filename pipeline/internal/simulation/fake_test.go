package simulation

import (
	"context"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// definitions returns the types of the fakes that work in p.
func (p *process) definitions() []pipeline.Definition {
	define := func(kind pipeline.Kind, name string, build func() any) pipeline.Definition {
		return pipeline.Definition{Kind: kind, Type: name, New: build}
	}
	base := fake{process: p}
	source := source{fake: base}
	return []pipeline.Definition{
		define(pipeline.KindSource, "sending", func() any { return &sendingSource{source} }),
		define(pipeline.KindSource, "submitting", func() any { return &submittingSource{source} }),
		define(pipeline.KindSource, "rewound", func() any { return &logSource{source, pipeline.Rewound} }),
		define(pipeline.KindSource, "bookmarked", func() any { return &logSource{source, pipeline.Bookmarked} }),
		define(pipeline.KindInterceptor, "scripted", func() any { return &interceptor{fake: base} }),
		define(pipeline.KindInterceptor, "keeper", func() any { return &keeper{fake: base} }),
		define(pipeline.KindSink, "plain", func() any { return &plainSink{fake: base} }),
		define(pipeline.KindSink, "committing", func() any { return &committingSink{fake: base} }),
	}
}

// fake is what all fake components share. It checks that the agent opens, uses and closes them in that order.
type fake struct {
	*process
	env   pipeline.Env
	calls int // that are running
}

func (f *fake) Open(_ context.Context, env pipeline.Env) error {
	f.env = env
	if f.fault() == failsToOpen {
		return errInjected
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.open[f] = true
	return nil
}

func (f *fake) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.open[f] {
		f.violation("%s was closed, but is not open", f.env.Name)
	}
	if f.calls > 0 {
		f.violation("%s was closed during a call", f.env.Name)
	}
	delete(f.open, f)
	return nil
}

// begin starts a call, which the result ends. alone says that no other may be running.
func (f *fake) begin(alone bool) (end func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.open[f] {
		f.violation("%s was called, but is not open", f.env.Name)
	}
	if alone && f.calls > 0 {
		f.violation("%s got two calls at once", f.env.Name)
	}
	f.calls++
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.calls--
	}
}

func (f *fake) fault() fault { return f.faultOf(f.env.Name) }

// sleep waits for a while, or until ctx ends.
func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
	return ctx.Err()
}
