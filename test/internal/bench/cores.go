package bench

import (
	"context"
	"errors"
	"strings"

	"github.com/sluice-stream/sluice/test/internal/bench/meter"
)

func (l *lab) cores(ctx context.Context) ([]contender, error) {
	cores := meter.Cores()
	if len(cores) < 2 {
		return nil, errors.New("it needs a machine with two cores")
	}
	on := func(name string, cores []string) contender {
		a := l.sluice()
		a.args = append([]string{"taskset", "--cpu-list", strings.Join(cores, ",")}, a.args...)
		return l.tailToFile(name, a, route{Filter: goFilter}, l.Events/2)
	}
	return []contender{on("Two cores", cores[:2]), on("One core", cores[:1])}, l.buildFilter(ctx, goFilter)
}
