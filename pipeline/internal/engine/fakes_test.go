package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

var errDown = errors.New("the destination is down")

func down(context.Context, *pipeline.Batch) error { return errDown }

// rejecting refuses the events that start with "bad".
func rejecting(_ context.Context, b *pipeline.Batch) error {
	var outcomes pipeline.Outcomes
	for e := range b.All() {
		if strings.HasPrefix(string(e.Body()), "bad") {
			outcomes.Reject(e.Index(), "Mapping conflict")
		}
	}
	return outcomes.Err()
}

// setup returns a setup with the types below.
func setup(dir, config string) agenttest.Setup {
	return agenttest.Setup{Dir: dir, Config: config, Components: []pipeline.Definition{
		pipeline.DefineSource[counter]("counter", ""),
		pipeline.DefineSource[requests]("requests", ""),
		pipeline.DefineInterceptor[script]("script", ""),
		pipeline.DefineInterceptor[window]("window", ""),
		pipeline.DefineSink[picky]("picky", ""),
	}}
}

// counter is a bookmarked source of the numbers below its key "to". It fails or panics once at each of "fail_at".
type counter struct {
	To     int64   `toml:"to"`
	FailAt []int64 `toml:"fail_at"`
	env    pipeline.Env
}

func (c *counter) Traits() pipeline.SourceTraits {
	return pipeline.SourceTraits{Recovery: pipeline.Bookmarked}
}

func (c *counter) Open(_ context.Context, env pipeline.Env) error {
	c.env = env
	return nil
}

func (c *counter) Run(ctx context.Context, in pipeline.Intake) error {
	origin := in.Origin("numbers")
	restarts := int(c.env.Metrics.Counter("restarts").Load())
	return pipeline.Poll(ctx, c.env, time.Hour, func() (bool, error) {
		n := origin.Next()
		if restarts < len(c.FailAt) && n >= c.FailAt[restarts] {
			if restarts%2 == 1 {
				panic("a bug")
			}
			return false, errDown
		}
		b := pipeline.NewBatch()
		for ; n < c.To && !b.Full(in.BatchSize()); n++ {
			b.Add(fmt.Append(nil, n)).SetID(origin.ID().At(n))
		}
		return n < c.To, origin.Send(ctx, b, n)
	})
}

// requests is a source whose senders wait. Its intake is in requestIntake.
type requests struct{}

var requestIntake = make(chan pipeline.Intake, 1)

func (*requests) Traits() pipeline.SourceTraits {
	return pipeline.SourceTraits{Recovery: pipeline.Resent}
}

func (*requests) Run(ctx context.Context, in pipeline.Intake) error {
	requestIntake <- in
	<-ctx.Done()
	return nil
}

// script appends its key "mark" to each body, and fails, drops, splits or fixes those that ask for it.
type script struct {
	Mark  string `toml:"mark"`
	Fail  string `toml:"fail" default:"fail"`
	Held  bool   `toml:"held"`
	freed atomic.Bool
}

func (s *script) Traits() pipeline.InterceptorTraits {
	return pipeline.InterceptorTraits{Release: func() { s.freed.Store(true) }}
}

func (s *script) Intercept(_ context.Context, b *pipeline.Batch) error {
	for e := range b.All() {
		body := string(e.Body())
		e.SetBody([]byte(body + s.Mark))
		switch {
		case strings.HasPrefix(body, s.Fail):
			e.Fail("told to")
		case strings.HasPrefix(body, "drop"):
			e.Drop()
		case strings.HasPrefix(body, "split"):
			e.Emit([]byte("half"))
		case strings.HasPrefix(body, "fix me1"):
			e.SetBody([]byte("fixed"))
		}
	}
	if s.Held && !s.freed.Load() {
		return errors.New("held")
	}
	return nil
}

// window swallows events, and emits their bodies in one event at each tick.
type window struct {
	Every time.Duration `toml:"every" default:"1h"`
	seen  []string
}

func (w *window) TickInterval() time.Duration { return w.Every }

func (w *window) Intercept(_ context.Context, b *pipeline.Batch) error {
	for e := range b.All() {
		w.seen = append(w.seen, string(e.Body()))
		e.Drop()
	}
	return nil
}

func (w *window) Tick(_ context.Context, b *pipeline.Batch, _ bool) error {
	if w.seen != nil {
		b.Add([]byte(strings.Join(w.seen, " ")))
	}
	w.seen = nil
	return nil
}

// picky is a sink that takes a number of events, and is down from then on.
type picky struct {
	Takes int `toml:"takes"`
}

func (p *picky) Write(_ context.Context, b *pipeline.Batch) error {
	if p.Takes < b.Len() {
		return errDown
	}
	p.Takes -= b.Len()
	return nil
}

// adminOf reaches an agent as the commands do.
func adminOf(t *testing.T, a *agenttest.Agent) *admin.Agent {
	t.Helper()
	stored, err := admin.LoadStorage(a.File, a.Options)
	if err != nil {
		t.Fatal(err)
	}
	return stored
}
