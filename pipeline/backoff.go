package pipeline

import (
	"context"
	"math/rand/v2"
	"time"
)

// Backoff spaces out attempts: each delay doubles, from Min up to Max, less a random fifth at most so that a
// fleet does not retry in step. The zero value goes from 100 ms to 5 s.
type Backoff struct {
	Min, Max time.Duration
	last     time.Duration
}

// Next returns the delay after one more failure.
func (b *Backoff) Next() time.Duration {
	if b.Min == 0 {
		b.Min = 100 * time.Millisecond
	}
	if b.Max == 0 {
		b.Max = 5 * time.Second
	}
	b.last = min(max(2*b.last, b.Min), b.Max)
	return b.last - rand.N(b.last/5+1)
}

// Wait sleeps for the next delay. It returns ctx's error if that ends first.
func (b *Backoff) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-time.After(b.Next()):
	}
	return ctx.Err()
}

// Reset starts over after a success.
func (b *Backoff) Reset() { b.last = 0 }
