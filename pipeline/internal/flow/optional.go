package flow

import (
	"context"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// optionalWait bounds a commit to an optional channel that has room but is slow. One that fails is then left
// alone for optionalPause, so that it costs the source a thirtieth of its time at most.
const (
	optionalWait  = time.Second
	optionalPause = 30 * optionalWait
)

// putOptional offers events to the optional channels. What they do not take at once is lost.
func (f *Flow) putOptional(group []*job) {
	for i, channel := range group[0].channels {
		pick := func(j *job) part { return j.optional[i] }
		put, size := collect(group, pick)
		if size.Events == 0 {
			continue
		}
		if rejected, ok := f.offer(channel, put, size); ok && f.stored(group, pick, channel, rejected, nil) == nil {
			continue
		}
		f.Env.Log.Warn("an optional channel is full or failing; its events are counted as lost", "channel", channel.Name)
		for _, j := range group {
			f.remove(j, pick(j).size.Events, &f.Lost)
		}
	}
}

func (f *Flow) offer(channel *stage.Channel, put pipeline.Put, size pipeline.Size) (rejected []pipeline.Failure, ok bool) {
	if time.Now().Before(f.paused[channel.Name]) {
		return nil, false
	}
	ctx, cancel := context.WithTimeout(f.abort, optionalWait)
	defer cancel()
	now, end := context.WithCancel(ctx)
	end()
	room, err := channel.Reserve(now, size)
	if err != nil {
		return nil, false
	}
	defer room.Rollback()
	rejected, err = channel.Try(ctx, room, put)
	if channel.Env.Health.Report("storing events", err); err != nil && ctx.Err() != nil {
		f.paused[channel.Name] = time.Now().Add(optionalPause)
	}
	return rejected, err == nil
}
