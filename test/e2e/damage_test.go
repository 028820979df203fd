//go:build integration

package e2e

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

// Two paths, so that the data directory has a file of every kind. One sink is blocked until "held" is a directory.
const everyKindOfState = `
	sources.logs = { type = "taildir", paths = "*.log", interceptors = "parse", channels = "disk", batch_size = 100 }
	sources.copy = { type = "taildir", paths = "*.log", channels = "memory" }
	interceptors.parse = { type = "wasm", module = "parse.wasm" }
	channels = { disk = { type = "file", max_bytes = "1MiB" }, memory.type = "memory" }
	sinks.held = { type = "file", channel = "disk", path = "held/%Y" }
	sinks.copy = { type = "file", channel = "memory", path = "copy" }`

func TestAnyStoredFileMayBeDamaged(t *testing.T) {
	const lines = 1000
	s := withParser(t, map[string]string{"agent.toml": everyKindOfState, "a.log": "junk\n" + accesslog.Log(0, lines), "held": ""})
	p := s.Start(t, "run", "agent.toml")
	p.Until("all is stored", func() bool {
		return strings.Contains(s.Run(t, 0, "channel", "inspect", "disk").Stdout(), "events      1000\n")
	})
	p.Stop()
	held := filepath.Join(s.Dir, "held") // the sink does not make it if every event is lost
	if err := errors.Join(os.Remove(held), os.Mkdir(held, 0o755)); err != nil {
		t.Fatal(err)
	}

	err := fs.WalkDir(os.DirFS(s.Dir), "data", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		sound := s.Read(t, path)
		third := len(sound) / 3
		for how, content := range map[string]string{
			"cut":     sound[:2*third],
			"zeroed":  strings.Repeat("\x00", len(sound)),
			"garbled": sound[:third] + strings.Repeat("?", third/4) + sound[third+third/4:],
			"missing": "",
		} {
			t.Run(path+" "+how, func(t *testing.T) { runDamaged(t, s, path, content, lines) })
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// runDamaged drains a copy of an agent in which one file has other content, or is missing.
func runDamaged(t *testing.T, original binary.Shell, path, content string, stored int) {
	s := binary.In(t, nil)
	if err := os.CopyFS(s.Dir, os.DirFS(original.Dir)); err != nil {
		t.Fatal(err)
	}
	for _, gone := range []string{path, "a.log"} { // so that nothing can be read again
		if err := os.Remove(filepath.Join(s.Dir, gone)); err != nil {
			t.Fatal(err)
		}
	}
	if content != "" {
		s.Append(t, path, content)
	}

	p := s.Start(t, "run", "agent.toml", "--drain", "--log-format", "json")
	code := p.Wait()
	var account struct {
		Out, Lost int
		Balanced  bool
	}
	if err := json.Unmarshal(regexp.MustCompile(`(?m)^.*"msg":"account".*$`).Find([]byte(p.Stderr())), &account); err != nil {
		t.Fatal(err)
	}
	segment := strings.HasPrefix(path, "data/channels/") && strings.HasSuffix(path, ".seg")
	if delivered := len(s.Finished(t, "held")); !account.Balanced || delivered+account.Lost != stored || account.Lost > 0 && !segment {
		t.Errorf("%d events were delivered, and the account is %+v", delivered, account)
	}
	if want := min(account.Lost, 1); code != want {
		t.Errorf("with %d events lost, the exit code is %d", account.Lost, code)
	}
	s.Run(t, 0, "dlq", "list")
}
