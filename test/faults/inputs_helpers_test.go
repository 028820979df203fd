//go:build integration

package faults

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// printingAgent returns a directory with these files, and an agent.toml that prints what a source with these keys reads.
func printingAgent(t *testing.T, keys string, files map[string]string) binary.Shell {
	shell := binary.In(t, files)
	shell.Append(t, "agent.toml", `
[channels.main]
type = "memory"
[sinks.out]
type = "console"
channel = "main"
[sources.in]
channels = ["main"]
`+keys)
	return shell
}

// wantDrained runs a drain, and checks what it prints.
func wantDrained(t *testing.T, shell binary.Shell, want ...string) {
	t.Helper()
	binary.SameLines(t, "the drain", binary.Lines(shell.Run(t, 0, "run", "agent.toml", "--drain").Stdout()), want)
}

func awaitLine(agent *binary.Process, line string) {
	agent.Until("it prints "+line, func() bool { return slices.Contains(binary.Lines(agent.Stdout()), line) })
}

// openForAppend opens a file for appending, as a program that is busy with it does.
func openForAppend(t *testing.T, shell binary.Shell, path string) *os.File {
	file, err := os.OpenFile(filepath.Join(shell.Dir, path), os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return file
}

// setAge sets back a file's time of change, in place of waiting.
func setAge(t *testing.T, shell binary.Shell, path string, age time.Duration) {
	must(t, os.Chtimes(filepath.Join(shell.Dir, path), time.Time{}, time.Now().Add(-age)))
}

func exists(shell binary.Shell, path string) bool {
	_, err := os.Lstat(filepath.Join(shell.Dir, path))
	return err == nil
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}
