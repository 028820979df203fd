package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/binary"
)

var (
	mention = regexp.MustCompile("(?m)(?:^|[`|$] ?)sluice ((?:[a-z]+ )?[a-z]+)\\b([^`|#\n]*)")
	option  = regexp.MustCompile(` (--[a-z][a-z-]*)`)
)

func TestEveryCommandAndFlagInTheDocsExists(t *testing.T) {
	s, helps := binary.In(t, nil), map[string]string{}
	for _, page := range files(t, "*.md") {
		for _, match := range mention.FindAllStringSubmatch(read(t, page), -1) {
			words := strings.Fields(match[1])
			if !strings.Contains(" filter dlq channel ", " "+words[0]+" ") {
				words = words[:1]
			}
			name := strings.Join(words, " ")
			if helps[name] == "" {
				helps[name] = s.Run(t, 0, append([]string{"help"}, words...)...).Stdout()
			}
			if !strings.Contains(helps[name], "Usage:\n  sluice "+name) {
				t.Errorf("%s: there is no sluice %s", page, name)
			}
			for _, flag := range option.FindAllStringSubmatch(match[2], -1) {
				if !strings.Contains(helps[name], flag[1]) {
					t.Errorf("%s: sluice %s has no %s", page, name, flag[1])
				}
			}
		}
	}
	if len(helps) < 20 {
		t.Errorf("the docs name only %d commands", len(helps))
	}
}

// follow runs a page's first shell block as it stands, and returns what it prints.
func follow(t *testing.T, s binary.Shell, page string) string {
	t.Helper()
	// Go would build the command that the tests have installed.
	script := strings.NewReplacer("go run ./cmd/sluice", "sluice", "go install ./cmd/sluice", "").Replace(blocks(t, page, "sh")[0])
	shell := exec.CommandContext(t.Context(), "bash", "-ec", script)
	shell.Dir, shell.Env = s.Dir, append(os.Environ(), "PATH="+filepath.Dir(binary.Path(t))+":"+os.Getenv("PATH"))
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", page, err, output)
	}
	return string(output)
}

func TestTheREADMEsFirstSteps(t *testing.T) {
	if got := follow(t, binary.In(t, nil), "README.md"); strings.Count(got, "the account balances") != 2 {
		t.Errorf("two agents should have run:\n%s", got)
	}
}

func TestTheDeadLetterCommands(t *testing.T) {
	s := withParser(t, map[string]string{"a.log": accesslog.Nth(1).Line() + "\n", "agent.toml": `
		sources.logs = { type = "taildir", paths = "a.log", interceptors = "search", channels = "c" }
		interceptors.search = { type = "json_extract", headers.status = "status" }
		channels.c.type = "memory"
		sinks.out = { type = "null", channel = "c" }`})
	s.Run(t, 0, "run", "agent.toml", "--drain")
	wantText(t, follow(t, s, "docs/operations.md"), "replayed 1 dead letter")
}

func TestChangingARunningAgent(t *testing.T) {
	s := withParser(t, map[string]string{"a.log": accesslog.Log(0, 1000), "mine/cases/.keep": "", "agent.toml": `
		sources.logs = { type = "exec", command = "while cat a.log; do sleep 0.1; done", interceptors = "parse", channels = "c" }
		interceptors.parse = { type = "wasm", module = "parse.wasm" }
		channels.c.type = "memory"
		sinks.out = { type = "null", channel = "c" }`})
	s.Append(t, "mine/filter.wasm", "\x00\x04\x03new") // a custom section
	agent := s.Start(t, "run", "agent.toml")
	agent.AwaitLog("the agent is running")
	wantText(t, follow(t, s, "docs/reload.md"), "100.0%")
	agent.AwaitLog(`changed="interceptor parse"`)
	agent.Stop()
}
