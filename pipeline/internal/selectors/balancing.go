package selectors

import (
	"context"
	_ "embed"
	"math/rand/v2"
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed balancing.toml
var balancingSample string

// LoadBalancing is the selector type "load_balancing": each event goes to one of the channels.
var LoadBalancing = pipeline.DefineSelector[balancing]("load_balancing", balancingSample)

type balancing struct {
	Policy string `toml:"policy" default:"round_robin" enum:"round_robin,random"`

	routed atomic.Uint64
}

func (s *balancing) Intercept(_ context.Context, b *pipeline.Batch) error {
	channels := b.Channels()
	random := s.Policy == "random"
	turn := s.routed.Add(uint64(b.Len())) - uint64(b.Len())
	for e := range b.All() {
		if random {
			turn = rand.Uint64()
		}
		e.Route(channels[turn%uint64(len(channels))])
		turn++
	}
	return nil
}
