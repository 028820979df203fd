//go:build integration

package soak

import (
	"os/exec"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestMain(m *testing.M) { binary.Main(m) }

func TestOneMinute(t *testing.T) {
	soak := exec.CommandContext(t.Context(), "go", "run", "../../cmd/soak", "-duration", "1m", "-rate", "500", "-seed", "1",
		"-sluice", binary.Path(t))
	soak.Stdout = t.Output()
	soak.Stderr = soak.Stdout
	if err := soak.Run(); err != nil {
		t.Fatal(err)
	}
}
