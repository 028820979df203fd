package manual

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestTheCasesOfTheExamplesPass(t *testing.T) {
	for _, name := range []string{"nginx", "java", "fan-out", "requests"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := binary.Example(t, name)
			if name == "nginx" {
				writePlaces(t, filepath.Join(s.Dir, "places.mmdb"))
			}
			s.Run(t, 0, "test", "agent.toml")
		})
	}
}

// writePlaces writes the made-up GeoIP database of the nginx example.
func writePlaces(t *testing.T, file string) {
	places := exec.CommandContext(t.Context(), "go", "run", "./places", file)
	places.Dir = binary.Checkout("examples/nginx")
	if output, err := places.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
