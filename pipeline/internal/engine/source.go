package engine

import (
	"context"
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// source is a flow, and the tasks that run it.
type source struct {
	*flow.Flow
	carrier *task           // takes events from the intake to the channels
	reader  *task           // runs the source's value; a reload may replace it
	quiet   context.Context // ends when the reader will send no more

	former     atomic.Pointer[formerSource]
	positioned chan struct{} // closed once its positions are restored
	retired    chan struct{} // closed once a reload has removed it, and it has saved them for the last time
}

// canBecome reports whether the flow's positions still hold under c.
func (s *source) canBecome(c *config.Source) bool {
	old := s.Source()
	return old.Type == c.Type && old.IDSalt == c.IDSalt && (old.Recovery() == pipeline.Bookmarked) == (c.Recovery() == pipeline.Bookmarked)
}

func (r *running) startSource(s *source, from predecessor) {
	s.carrier = startTask(r.abort, func(finish context.Context) error {
		_ = r.inheritPositions(finish, s) // fails only when stopping, and then the reader never starts
		_ = from.carrier.wait()           // a carrier has no error
		s.Run(finish)
		return nil
	})
	r.startReader(s, from)
}

// startReader runs the source as the latest config has it, once its earlier reader, if any, has stopped.
// A listener that has a predecessor does not wait for that.
func (r *running) startReader(s *source, from predecessor) {
	previous := s.reader
	if previous != nil && !previous.hasSuccessor {
		previous.stop()
	}
	quiet, hush := context.WithCancel(r.abort)
	s.quiet = quiet
	s.reader = startTask(r.stop, func(stop context.Context) error {
		defer hush()
		if from.reader != nil {
			err := r.succeed(stop, s, from.reader)
			r.warn(previous.wait())
			return err
		}
		if previous != nil {
			r.warn(previous.wait())
			s.Env.Health.Clear()
		}
		if stage.Await(stop, s.positioned) != nil {
			return nil
		}
		if !r.reads || previous != nil && stop.Err() != nil {
			return nil
		}
		giveUp, cancel := lagging(r.release, stop, r.shutdownTimeout)
		defer cancel()
		return s.RunSource(flow.Signals{Stop: stop, Quiet: hush, GiveUp: giveUp})
	})
}

// finish waits until the source has sent all that it will, and that is in the channels.
func (s *source) finish() {
	<-s.quiet.Done()
	s.carrier.stop()
	<-s.carrier.done
}
