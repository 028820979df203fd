package channels_test

import (
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/channeltest"
	"github.com/sluice-stream/sluice/pipeline/internal/channels"
)

func contract(t *testing.T, d pipeline.Definition, keys map[string]any) {
	t.Parallel()
	keys["capacity"] = "100"
	keys["max_bytes"] = "64KiB"
	channeltest.Contract(t, d, func(*testing.T) map[string]any { return keys })
}

func TestMemory(t *testing.T) { contract(t, channels.Memory, map[string]any{}) }

func TestFile(t *testing.T) { contract(t, channels.File, map[string]any{}) }

// Memory holds less than most of the suite's cases put, so they run across the threshold.
func TestSpillable(t *testing.T) {
	contract(t, channels.Spillable, map[string]any{"memory_capacity": "35", "memory_bytes": "32KiB"})
}
