package queue

import (
	"sync"
	"testing"
	"testing/synctest"

	"github.com/sluice-stream/sluice/pipeline"
)

func TestRoomServesALongLineInOrderAtAFlatCost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const waiters = 2000
		one := pipeline.Size{Events: 1, Bytes: 1}
		var mu sync.Mutex
		room := Room{Capacity: one}
		held := one
		looks := 0
		served := 0
		used := func() pipeline.Size {
			looks++
			return held
		}
		for i := range waiters {
			go func() {
				mu.Lock()
				defer mu.Unlock()
				size := one
				if err := room.Reserve(t.Context(), &mu, size, used); err != nil || served != i {
					t.Errorf("waiter %d was served as number %d: %v", i, served, err)
				}
				served++
				held = one
				room.Free(&size)
			}()
			synctest.Wait()
		}
		for range waiters {
			mu.Lock()
			held = pipeline.Size{}
			room.Wake()
			mu.Unlock()
			synctest.Wait()
		}
		if served != waiters || looks > 4*waiters {
			t.Errorf("%d of %d waiters were served, and looked for room %d times", served, waiters, looks)
		}
	})
}
