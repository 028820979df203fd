package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline/internal/checkpoint"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// source is a flow, and the tasks that run it.
type source struct {
	*flow.Flow
	flowTask *task         // runs the flow, which takes events from the intake to the channels
	reader   *task         // runs the source's value; a reload may replace it
	sentAll  chan struct{} // closed when that reader will send no more

	former         atomic.Pointer[formerSource]
	positionsReady chan struct{} // closed once its positions are restored
	removed        chan struct{} // closed once a reload has removed it, and it has saved them for the last time
}

// canBecome reports whether the flow's positions still hold under c.
func (s *source) canBecome(c *config.Source) bool {
	old := s.Source()
	hadBookmarks := checkpoint.SavesPositions(old)
	hasBookmarks := checkpoint.SavesPositions(c)
	return old.Type == c.Type && old.IDSalt == c.IDSalt && hadBookmarks == hasBookmarks
}

func (r *running) startSource(s *source, from predecessor) {
	s.flowTask = startTask(r.shutdownExpired, func(finish context.Context) error {
		_ = r.inheritPositions(finish, s) // fails only when stopping, and then the reader never starts
		_ = from.flowTask.wait()          // that task has no error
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
	sentAll := make(chan struct{})
	markSentAll := sync.OnceFunc(func() { close(sentAll) })
	s.sentAll = sentAll
	s.reader = startTask(r.stopRequested, func(stop context.Context) error {
		defer markSentAll()
		if from.reader != nil {
			err := r.readBesidePredecessor(stop, s, from.reader)
			r.logStopError(previous.wait())
			return err
		}
		if previous != nil {
			r.logStopError(previous.wait())
			s.Env.Health.Clear()
		}
		if stage.Await(stop, s.positionsReady) != nil {
			return nil
		}
		stoppedWhileWaiting := previous != nil && stop.Err() != nil
		if r.mode == replaying || stoppedWhileWaiting {
			return nil
		}
		return r.runSource(stop, s, markSentAll)
	})
}

// runSource runs the source until stop ends. The source may then wait up to the shutdown timeout for its events to be safe.
func (r *running) runSource(stop context.Context, s *source, markSentAll func()) error {
	waitExpired, cancel := endingAfter(r.channelsClosed, stop, r.shutdownTimeout)
	defer cancel()
	return s.RunSource(flow.Signals{Stop: stop, SentAll: markSentAll, WaitExpired: waitExpired})
}

// finishSource waits until the source has sent all that it will, and that is in the channels.
func (r *running) finishSource(s *source) {
	_ = stage.Await(r.shutdownExpired, s.sentAll) // a source that misses the deadline is not waited for
	s.flowTask.stop()
	<-s.flowTask.done
}
