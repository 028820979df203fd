//go:build integration

package listeners

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestMain(m *testing.M) { binary.Main(m) }

// portOf waits until the agent listens with a protocol, and returns the port.
func portOf(p *binary.Process, protocol string) string {
	listening := regexp.MustCompile(`protocol=` + protocol + ` address=127\.0\.0\.1:(\d+)`)
	p.Until("it listens on "+protocol, func() bool { return listening.MatchString(p.Stderr()) })
	return listening.FindStringSubmatch(p.Stderr())[1]
}

// run returns what a program prints.
func run(t *testing.T, stdin, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}
