//go:build integration && linux

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

const backlogAgent = `
	sources.in = { type = "stdin", channels = "queue" }
	channels.queue.type = "file"
`

// BenchmarkRestart kills an agent whose sink is down, and times its restart to the first delivered event.
// Memory is the peak until then, and then through the first 100 MB. The empty channel is fed the same events live.
func BenchmarkRestart(b *testing.B) {
	chunk := accesslog.Log(0, 5000)
	for _, megabytes := range []int{0, 200, 2000} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			s := binary.In(b, map[string]string{
				"fill.toml": backlogAgent + `sinks.out = { type = "elasticsearch", channel = "queue", urls = "http://127.0.0.1:1", index = "i" }`,
				"run.toml":  backlogAgent + `sinks.out = { type = "console", channel = "queue" }`,
			})
			fill, input, _ := startPiped(b, s, "fill.toml")
			feed(input, chunk, megabytes)
			kill(fill)

			for b.Loop() {
				start := time.Now()
				run, input, output := startPiped(b, s, "run.toml")
				if megabytes == 0 {
					go feed(input, chunk, 101)
				}
				if _, err := output.ReadString('\n'); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(time.Since(start).Milliseconds()), "ms-to-first-event")
				b.ReportMetric(peakMiB(b, run), "MiB-at-first-event")
				if _, err := output.Discard(100e6); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(peakMiB(b, run), "MiB-draining")
				kill(run)
			}
		})
	}
}

func startPiped(b *testing.B, s binary.Shell, config string) (*exec.Cmd, io.Writer, *bufio.Reader) {
	cmd := exec.CommandContext(b.Context(), binary.Path(b), "run", config)
	cmd.Dir = s.Dir
	input, _ := cmd.StdinPipe() // a failure shows in Start
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	return cmd, input, bufio.NewReader(output)
}

func feed(to io.Writer, chunk string, megabytes int) {
	for written := 0; written < megabytes*1e6; written += len(chunk) {
		if _, err := io.WriteString(to, chunk); err != nil {
			return
		}
	}
}

func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

func peakMiB(b *testing.B, cmd *exec.Cmd) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	if err != nil {
		b.Fatal(err)
	}
	kib, _ := strconv.ParseFloat(strings.TrimSpace(string(regexp.MustCompile(`VmHWM:([^k]+)`).FindSubmatch(status)[1])), 64)
	return kib / 1024
}
