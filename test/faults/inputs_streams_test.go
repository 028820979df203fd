//go:build integration

package faults

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestCommandThatFailsAfterPrintingIsNotRepeated(t *testing.T) {
	t.Parallel()
	shell := printingAgent(t, "type = 'exec'\ncommand = 'cat a.log missing.log'\nrestart_delay = '1ms'", map[string]string{"a.log": "1\n2\n3\n"})
	agent := shell.Start(t, "run", "agent.toml")
	agent.Until("the source ends or repeats", func() bool {
		return strings.Contains(agent.Stderr(), "reached its end") || len(binary.Lines(agent.Stdout())) > 3
	})
	agent.Stop()
	binary.SameLines(t, "the lines", binary.Lines(agent.Stdout()), []string{"1", "2", "3"})
	if !strings.Contains(agent.Stderr(), "it is not run again") {
		t.Error("the log does not say why the command was run only once")
	}
}

func TestCommandThatFailsBeforePrintingIsRunAgain(t *testing.T) {
	t.Parallel()
	shell := printingAgent(t, "type = 'exec'\ncommand = 'cat late.log'\nrestart_delay = '1ms'", nil)
	agent := shell.Start(t, "run", "agent.toml")
	agent.AwaitLog("exit status 1")
	shell.Append(t, "staged", "late\n")
	must(t, os.Rename(shell.Dir+"/staged", shell.Dir+"/late.log"))
	awaitLine(agent, "late")
}

func TestStopTakesOnlyWholeLinesFromStandardInputAndDeliversThemAll(t *testing.T) {
	t.Parallel()
	lines := binary.Numbered("a line of standard input, number %d", 0, 400_000)
	text := binary.Text(lines...)
	shell := printingAgent(t, "type = 'stdin'", map[string]string{"input": text})
	input, err := os.Open(shell.Dir + "/input")
	must(t, err)
	defer input.Close()
	agent := exec.CommandContext(t.Context(), binary.Path(t), "run", "agent.toml")
	agent.Dir = shell.Dir
	agent.Stdin = input
	output, err := agent.StdoutPipe()
	must(t, err)
	log, err := os.Create(shell.Dir + "/log")
	must(t, err)
	defer log.Close()
	agent.Stderr = log
	must(t, agent.Start())

	// While its output is not read, the agent cannot get to the end of its input.
	first := make([]byte, 1)
	_, err = output.Read(first)
	must(t, errors.Join(err, agent.Process.Signal(syscall.SIGTERM)))
	agenttest.Eventually(t, "it is stopping", func() bool { return strings.Contains(shell.Read(t, "log"), "stopping") })
	delivered, err := io.ReadAll(output)
	must(t, errors.Join(err, agent.Wait()))
	left, err := io.ReadAll(input)
	must(t, err)
	binary.SameLines(t, "delivered, then left", binary.Lines(string(first)+string(delivered)+string(left)), lines)
}
