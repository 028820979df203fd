package java

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// openTimeout bounds the start of a JVM and of a plugin in it.
	openTimeout = 2 * time.Minute
	// closeTimeout bounds a plugin's close or stop.
	closeTimeout = 20 * time.Second
	// pulseTimeout bounds a request that runs none of the plugin's work, and so shows whether the JVM itself hangs.
	pulseTimeout = 30 * time.Second
	// pulseInterval is the time between two readings of a plugin's counters.
	pulseInterval = time.Second
)

// instance is one object of a plugin's class, in one JVM.
type instance struct {
	jvm    *jvm
	number int
	label  string
	env    pipeline.Env
	closed atomic.Bool
	// opened is when the plugin was ready, and startTime how long that took.
	opened    time.Time
	startTime time.Duration
}

// open configures the plugin. options are for its host in the bridge.
func (s *settings) open(ctx context.Context, env pipeline.Env, kind pipeline.Kind, options map[string]string) (*instance, error) {
	began := time.Now()
	j, number, err := shared.acquire(ctx, s.command, env)
	if err != nil {
		return nil, err
	}
	j.console.attach(number, env.Log)
	in := &instance{jvm: j, number: number, label: fmt.Sprintf("%s %q", kind, env.Name), env: env}
	var r request
	r.text(string(kind))
	r.text(env.Name)
	r.text(s.Class)
	r.table(s.params)
	r.table(options)
	if _, err := in.call(ctx, openTimeout, opOpen, r); err != nil {
		_ = in.close() // the first error says more
		return nil, fmt.Errorf("start %s: %w", s.Class, err)
	}
	in.opened = time.Now()
	in.startTime = in.opened.Sub(began)
	env.Metrics.Counter("plugin_starts").Add(1)
	return in, nil
}

// hangError is why a JVM was killed.
type hangError struct {
	in      *instance
	timeout time.Duration
}

func (e hangError) Error() string {
	return fmt.Sprintf("%s did not answer within %s", e.in.label, e.timeout.Round(time.Millisecond))
}

// call kills the JVM if the reply does not come within timeout.
func (in *instance) call(ctx context.Context, timeout time.Duration, operation int, r request) (*reply, error) {
	defer time.AfterFunc(timeout, func() { in.jvm.kill(hangError{in, timeout}) }).Stop()
	return in.jvm.call(ctx, in.number, operation, r)
}

// mayHaveCaused reports whether err is the end of the JVM, and no other plugin is known to be at fault.
func (in *instance) mayHaveCaused(err error) bool {
	if hang, ok := errors.AsType[hangError](err); ok {
		return hang.in == in
	}
	_, ended := errors.AsType[endedError](err)
	return ended
}

// readCounters copies the plugin's counters into metrics with names like "flume.SINK.k1.EventDrainSuccessCount".
func (in *instance) readCounters(ctx context.Context) error {
	const maxCounters = 1000
	r, err := in.call(ctx, pulseTimeout, opCounters, nil)
	if _, ended := errors.AsType[endedError](err); ended {
		return err
	}
	for i := 0; err == nil && r.more() && i < maxCounters; i++ {
		name := r.text()
		value, _ := strconv.ParseInt(r.text(), 10, 64) // the bridge has printed a long
		in.env.Metrics.Gauge("flume." + name).Store(value)
	}
	return nil
}

// idle waits for one interval, and then reads the counters. It fails as soon as the JVM ends.
func (in *instance) idle(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-in.jvm.ended:
		return in.jvm.cause
	case <-time.After(pulseInterval):
		return in.readCounters(ctx)
	}
}

func (in *instance) close() error {
	in.closed.Store(true)
	defer shared.release(in.jvm)
	// Its last lines may be read after its reply.
	defer time.AfterFunc(time.Second, func() { in.jvm.console.detach(in.number) })
	if in.jvm.hasEnded() {
		return nil
	}
	_, err := in.call(context.Background(), closeTimeout, opClose, nil)
	return err
}
