package java

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// stopGrace is how long a source that is told to stop may still wait for its events to be stored.
const stopGrace = 5 * time.Second

// sendsSingly says, by sourceName, whether a source's latest events came through processEvent. It is kept here because
// the source's interceptors need it in any JVM, also in a new one in which the source has sent nothing yet.
var sendsSingly sync.Map

// sourceName tells the sources of all agents in this process apart.
type sourceName struct{ cacheDir, name string }

type source struct {
	settings

	env      pipeline.Env
	instance *instance
}

func (s *source) Traits() pipeline.SourceTraits {
	return pipeline.SourceTraits{Recovery: pipeline.Resent}
}

// Caveats is what `sluice check` says of each path from this source.
func (s *source) Caveats() []string {
	return []string{unsandboxed, "a Java source loses what it has read but not committed when its JVM ends, unless it reads that again"}
}

func (s *source) Open(ctx context.Context, env pipeline.Env) (err error) {
	s.env = env
	s.instance, err = s.open(ctx, env, pipeline.KindSource, map[string]string{"drain": strconv.FormatBool(env.Drain)})
	if err == nil {
		s.instance.jvm.hasSource.Store(true)
	}
	return err
}

func (s *source) Close() error { return s.instance.close() }

// Run keeps asking for the transactions that the plugin wants to commit, and answers them in its next request. It goes on
// after ctx ends, until the plugin has stopped, because many send their last events then.
func (s *source) Run(ctx context.Context, in pipeline.Intake) error {
	storing, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, giveUp) })()

	var refusals []string
	var counted time.Time
	for storing.Err() == nil {
		var answers request
		for _, refusal := range refusals {
			answers.text(refusal)
		}
		answers.flag(ctx.Err() != nil)
		r, err := s.instance.call(storing, pulseTimeout, opWork, answers)
		if err != nil {
			return err
		}
		ended := r.flag()
		fatal := thrown(r.text())
		s.env.Health.Report("polling", thrown(r.text()))
		if ended {
			return fatal
		}
		refusals = s.storeAll(storing, in, r)
		if r.err != nil {
			return r.err
		}
		if time.Since(counted) >= pulseInterval {
			_ = s.instance.readCounters(storing) // the next request fails in the same way
			counted = time.Now()
		}
	}
	return nil
}

// storeAll stores the transactions of a reply, and returns why each was refused, or "". They come from different
// threads, so they have no order, and can share a sync of the disk.
func (s *source) storeAll(ctx context.Context, in pipeline.Intake, r *reply) []string {
	singly := r.flag()
	refusals := make([]string, r.count())
	if len(refusals) > 0 {
		sendsSingly.Store(sourceName{s.env.CacheDir, s.env.Name}, singly)
	}
	var stores sync.WaitGroup
	for i := range refusals {
		events := r.bytes()
		stores.Go(func() {
			if err := s.store(ctx, in, events); err != nil {
				refusals[i] = fmt.Sprint("Sluice has not stored the events: ", err)
			}
		})
	}
	stores.Wait()
	return refusals
}

// store waits while a channel is full. Flume would throw, at which many sources discard their events.
func (s *source) store(ctx context.Context, in pipeline.Intake, events []byte) error {
	backoff := pipeline.Backoff{Max: time.Second}
	for {
		b, err := decodeBatch(&reply{data: events})
		if err != nil {
			return err
		}
		err = in.Submit(ctx, b)
		if !errors.Is(err, pipeline.ErrFull) {
			if ctx.Err() == nil {
				s.env.Health.Report("storing", err)
			}
			return err
		}
		if backoff.Wait(ctx) != nil {
			return err
		}
	}
}

func decodeBatch(r *reply) (*pipeline.Batch, error) {
	b := pipeline.NewBatch()
	var headers []header
	for range r.count() {
		var body []byte
		headers, body = r.event(headers[:0])
		e := b.Add(body)
		for _, h := range headers {
			e.SetHeader(string(h.name), h.value)
		}
		if len(body) > pipeline.MaxEventBytes {
			return nil, errors.New("an event is larger than 128 MiB")
		}
	}
	return b, r.err
}
