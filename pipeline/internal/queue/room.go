package queue

import (
	"container/list"
	"context"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
)

// Room hands out a channel's capacity, first come first served, so that small puts cannot starve a large one.
// Only the first in line is ever woken, so a reservation costs the same however many wait.
// Its owner's lock guards it.
type Room struct {
	Signal
	Capacity pipeline.Size
	reserved pipeline.Size
	waiters  list.List // of *Signal, one for each waiting reservation
}

// Wake ends the waits in Until, and lets the first waiting reservation look for room.
func (r *Room) Wake() {
	r.Signal.Wake()
	r.wakeFirst()
}

func (r *Room) wakeFirst() {
	if first := r.waiters.Front(); first != nil {
		first.Value.(*Signal).Wake()
	}
}

// Reserve waits until size fits beside what used returns. Anything fits an empty channel.
func (r *Room) Reserve(ctx context.Context, mu sync.Locker, size pipeline.Size, used func() pipeline.Size) error {
	if size.Events == 0 {
		return nil
	}
	turn := new(Signal)
	place := r.waiters.PushBack(turn)
	err := turn.Until(ctx, mu, func() bool {
		taken := used().Plus(r.reserved)
		return r.waiters.Front() == place && (taken.Events == 0 || taken.Plus(size).Within(r.Capacity))
	})
	r.waiters.Remove(place)
	r.wakeFirst()
	if err == nil {
		r.reserved = r.reserved.Plus(size)
	}
	return err
}

// Free ends a reservation, whether it was used or not, and zeroes it so that a second call does nothing.
func (r *Room) Free(size *pipeline.Size) {
	r.reserved = r.reserved.Minus(*size)
	*size = pipeline.Size{}
	r.Wake()
}
