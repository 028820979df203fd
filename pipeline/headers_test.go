package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

// headerModel is names with their values, in order.
type headerModel [][2]string

func (m headerModel) find(name string) int {
	return slices.IndexFunc(m, func(h [2]string) bool { return h[0] == name })
}

func (m headerModel) with(name, value string) headerModel {
	m = slices.Clone(m)
	i := m.find(name)
	if i < 0 {
		return append(m, [2]string{name, value})
	}
	m[i][1] = value
	return m
}

func (m headerModel) without(name string) headerModel {
	return slices.DeleteFunc(slices.Clone(m), func(h [2]string) bool { return h[0] == name })
}

// Long runs of edits to one event use an index, and each change of event discards it.
func TestManyHeadersAgreeWithASimpleModel(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		b := pipeline.NewBatch()
		var shared headerModel
		var models []headerModel
		for range 30 {
			b.Add(nil)
			models = append(models, shared)
			at := random.IntN(b.Len())
			sharing := random.IntN(3) == 0
			for range random.IntN(100) {
				name := fmt.Sprint("h", random.IntN(60))
				value := fmt.Sprint(random.Int())
				switch {
				case sharing:
					b.Share(name, []byte(value))
					shared = shared.with(name, value)
				case random.IntN(4) == 0:
					b.At(at).RemoveHeader(name)
					models[at] = models[at].without(name)
				default:
					b.At(at).SetHeader(name, []byte(value))
					models[at] = models[at].with(name, value)
				}
				for i, model := range models {
					got := b.At(i).Header(name)
					place := model.find(name)
					if (got == nil) != (place < 0) || got != nil && string(got) != model[place][1] {
						t.Fatalf("seed %d: event %d has %s=%q, want that of %v", seed, i, name, got, model)
					}
				}
			}
		}
		for i, model := range models {
			var got headerModel
			for name, value := range b.At(i).Headers() {
				got = append(got, [2]string{string(name), string(value)})
			}
			if !slices.Equal(got, model) {
				t.Fatalf("seed %d: event %d has %v, want %v", seed, i, got, model)
			}
		}
	}
}

// Each size edits 10,000 headers in all, so the times should be alike.
func BenchmarkHeaders(b *testing.B) {
	for _, count := range []int{5, 10, 100, 1000} {
		var names []string
		for i := range count {
			names = append(names, fmt.Sprintf("header-%04d", i))
		}
		for _, edit := range []string{"set", "set and remove"} {
			b.Run(fmt.Sprint(edit, "/", count), func(b *testing.B) {
				for b.Loop() {
					batch := pipeline.NewBatch()
					for range 10_000 / count {
						e := batch.Add(nil)
						for _, name := range names {
							e.SetHeader(name, nil)
						}
						for i := 0; edit != "set" && i < count; i++ {
							e.RemoveHeader(names[i])
						}
					}
					batch.Release()
				}
			})
		}
	}
}
