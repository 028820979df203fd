package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestHangUpWhileLoadingDoesNotEndTheAgent(t *testing.T) {
	s := binary.In(t, nil)
	path := filepath.Join(s.Dir, "agent.toml")
	if err := syscall.Mkfifo(path, 0o600); err != nil { // a pipe holds the agent at reading its config
		t.Fatal(err)
	}
	p := s.Start(t, "run", "agent.toml")
	var config *os.File
	p.Until("it opens the config", func() bool {
		config, _ = os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0) // fails until there is a reader
		return config != nil
	})
	p.Signal(syscall.SIGHUP)
	_, err := config.WriteString(`
		sources.in = { type = "taildir", paths = "*.log", channels = "c" }
		channels.c = { type = "memory" }
		sinks.out = { type = "null", channel = "c" }`)
	if err = errors.Join(err, config.Close()); err != nil {
		t.Fatal(err)
	}
	p.AwaitLog("the agent is running")
	p.Stop()
}
