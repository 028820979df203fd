package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestMain(m *testing.M) { binary.Main(m) }

// withParser returns a shell that has the embedded access-log filter as parse.wasm.
func withParser(t *testing.T, files map[string]string) binary.Shell {
	s := binary.In(t, files)
	s.Append(t, "parse.wasm", s.Read(t, binary.Checkout("cmd/sluice/internal/demo/parse.wasm")))
	return s
}

func TestDemoNeedsNothingAndLeavesNothing(t *testing.T) {
	s := binary.In(t, nil)
	s.Env = []string{"PATH=", "HOME=" + s.Dir, "TMPDIR=" + s.Dir}
	binary.WantText(t, s.Run(t, 0, "demo").Stdout(), `before  192.0.2.`, `after   {"ip":"192.0.2.`, "(dropped by the filter)",
		"(kept as a dead letter: ", "200,000 events read and 166,665 delivered", "the account balances")
	if left, _ := os.ReadDir(s.Dir); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestInitWritesAnAgentThatRuns(t *testing.T) {
	s := binary.In(t, nil)
	config := "mon été [1]/agent.toml"
	binary.WantText(t, s.Run(t, 0, "init", filepath.Dir(config)).Stderr(),
		"sluice test 'mon été [1]/agent.toml'\n", "sluice run 'mon été [1]/agent.toml' --drain")
	binary.WantText(t, s.Run(t, 2, "init", filepath.Dir(config)).Stderr(), "already exists")
	binary.WantText(t, s.Run(t, 0, "check", config).Stdout(),
		"access (taildir) → parse (grok) → time (date) → tidy (edit) → events (memory) → screen (console)\n  at least once")
	binary.WantText(t, s.Run(t, 0, "test", config).Stdout(), "a health check is dropped")
	if _, err := os.Stat(filepath.Join(s.Dir, filepath.Dir(config), "data")); err == nil {
		t.Error("check or test wrote to the disk")
	}

	run := s.Run(t, 0, "run", config, "--drain")
	if lines := binary.Lines(run.Stdout()); len(lines) != 10 || !json.Valid([]byte(lines[0])) {
		t.Errorf("it printed\n%s", run.Stdout())
	}
	binary.WantText(t, run.Stderr(), "12 events read and 10 delivered")
	binary.WantText(t, s.Run(t, 0, "run", config, "--drain", "--log-format", "json").Stderr(), `"msg":"account","opening":0,"in":0,`)
}

func TestBadCallsExitWith2(t *testing.T) {
	s := binary.In(t, nil)
	for args, want := range map[string]string{
		"rnu":                      "Did you mean this?\n\trun",
		"run":                      "expected: sluice run CONFIG",
		"run a.toml --drian":       "unknown flag: --drian",
		"run a.toml":               "a.toml: no such file",
		"dlq lsit":                 `did you mean "list"?`,
		"dlq list --since monday":  "an age like 2h",
		"version --log-level loud": "debug, info, warn or error",
	} {
		binary.WantText(t, s.Run(t, 2, strings.Fields(args)...).Stderr(), want)
	}
	binary.WantText(t, s.Run(t, 0, "run", "--help").Stdout(), "Examples:")
	binary.WantText(t, s.Run(t, 0, "completion", "bash").Stdout(), "__start_sluice")
	binary.WantText(t, s.Run(t, 0, "version").Stdout(), "sluice ")
}

func TestEveryMistakeIsListedBeforeAnythingOpens(t *testing.T) {
	const otherABI = "\x00asm\x01\x00\x00\x00\x01\x05\x01\x60\x00\x01\x7f\x03\x02\x01\x00\x05\x03\x01\x00\x01" +
		"\x07\x1a\x02\x06memory\x02\x00\x0dsluice_abi_v2\x00\x00\x0a\x06\x01\x04\x00\x41\x00\x0b"
	s := binary.In(t, map[string]string{"text.wasm": "not a module", "future.wasm": otherABI, "agent.toml": `[sources.logs]
		type = "taildir"
		path = "*.log"
		channels = ["mian", "small"]
		batch_size = 500
		poll_interval = 5
		[interceptors.absent]
		type = "wasm"
		module = "absent.wasm"
		[interceptors.text]
		type = "wasm"
		module = "text.wasm"
		[interceptors.future]
		type = "wasm"
		module = "future.wasm"
		[channels.main]
		type = "memory"
		[channels.small]
		type = "memory"
		capacity = 100
		[sinks.search]
		type = "elasticserch"
		channel = "main"`})
	for _, command := range []string{"check", "run"} {
		binary.WantText(t, s.Run(t, 2, command, "agent.toml").Stderr(),
			`agent.toml:3: source "logs": unknown key "path"; did you mean "paths"?`,
			`agent.toml:4: source "logs": key "channels": there is no channel "mian"; did you mean "main"?`,
			`agent.toml:5: source "logs": key "batch_size": 500 is more than the 100 events`,
			`agent.toml:6: source "logs": key "poll_interval": 5 has no unit`,
			`agent.toml:9: interceptor "absent": key "module": `, "does not exist",
			`agent.toml:12: interceptor "text": key "module": `, "not a WebAssembly module",
			`agent.toml:15: interceptor "future": key "module": `, `ABI version "2"`,
			`agent.toml:18: channel "small": nothing drains it`,
			`agent.toml:22: sink "search": unknown type "elasticserch"; did you mean "elasticsearch"?`)
	}
	if _, err := os.Stat(filepath.Join(s.Dir, "data", "lock")); err == nil {
		t.Error("the data directory was opened")
	}
}

func TestCheckStatesEachPathsGuarantee(t *testing.T) {
	const (
		tail   = `type = "taildir", paths = "*.log"`
		stdin  = `type = "stdin"`
		kafka  = `type = "kafka", brokers = "127.0.0.1:1", topics = "t", group = "g"`
		files  = `type = "file", path = "out"`
		search = `type = "elasticsearch", urls = "http://127.0.0.1:1", index = "i"`
	)
	for _, c := range [][4]string{
		{tail, "file", files, "exactly once\n"},
		{tail, "memory", files, "at least once\n"},
		{tail, "spillable", files, "at least once\n"},
		{kafka, "file", files, "at least once\n"},
		{kafka, "memory", search, "at least once\n  - a repeat replaces the document"},
		{stdin, "file", files, "at least once\n  - from the channel on"},
		{stdin, "memory", files, "best effort\n"},
	} {
		s := binary.In(t, map[string]string{"a.toml": fmt.Sprintf(
			"sources.in = { channels = 'c', %s }\nchannels.c.type = %q\nsinks.out = { channel = 'c', %s }", c[0], c[1], c[2])})
		binary.WantText(t, s.Run(t, 0, "check", "a.toml").Stdout(), c[3])
	}
}

const toStalledSearch = `
	agent.shutdown_timeout = "100ms"
	sources.in = { type = "stdin", channels = "queue" }
	sinks.out = { type = "elasticsearch", channel = "queue", urls = "http://127.0.0.1:1", index = "i" }
`

func TestStoppingWithTheServerDown(t *testing.T) {
	s := binary.In(t, map[string]string{
		"memory.toml": toStalledSearch + `channels.queue.type = "memory"`, "agent.toml": toStalledSearch + `channels.queue.type = "file"`,
	})
	s.Stdin = "one\n\x1b[2Jtwo\n"
	p := s.Start(t, "run", "memory.toml")
	p.AwaitLog("delivery is failing")
	binary.WantText(t, s.Run(t, 1, "run", "agent.toml").Stderr(), fmt.Sprintf("is in use by process %d", p.PID()), "memory.toml")
	p.Stop()
	binary.WantText(t, s.Run(t, 0, "channel", "inspect", "memory.toml", "queue").Stdout(), "events      2\n")

	p = s.Start(t, "run", "agent.toml")
	p.AwaitLog("delivery is failing")
	p.Until("the file channel has two more", func() bool {
		return strings.Contains(s.Run(t, 0, "channel", "inspect", "queue").Stdout(), "events      4\n")
	})
	p.Stop()
	binary.WantText(t, s.Run(t, 0, "channel", "inspect", "agent.toml", "queue", "--events").Stdout(), `"body":"one"`, `"body":"\u001b[2Jtwo"`)
	binary.WantText(t, s.Run(t, 2, "channel", "inspect", "qeue").Stderr(), `did you mean "queue"?`)
}

func TestDeadLettersAreListedRepairedAndReplayed(t *testing.T) {
	const config = `
		sources.logs = { type = "taildir", paths = "*.log", channels = "c" }
		channels.c.type = "file"
		sinks.out = { type = "file", channel = "c", path = "out/%{team}" }`
	line := accesslog.Nth(1)
	s := withParser(t, map[string]string{
		"agent.toml": config, "mended.toml": strings.Replace(config, "%{team}", "%{team:-none}", 1), "a.log": line.Line() + "\njunk\n",
	})
	s.Run(t, 1, "run", "agent.toml", "--drain")
	listed := binary.Lines(s.Run(t, 0, "dlq", "list", "--component", "out", "--since", "1h").Stdout())
	if len(listed) != 2 {
		t.Fatalf("listed %q", listed)
	}
	binary.WantText(t, listed[0], "logs  sink out", "team")
	binary.WantText(t, s.Run(t, 0, "dlq", "show", listed[1][:32]).Stdout(), `"stage":"sink out"`, `"body":"junk"`)
	binary.WantText(t, s.Run(t, 1, "dlq", "replay").Stdout(), "replayed 2 dead letters; 2 failed again")

	running := s.Start(t, "run", "mended.toml")
	running.AwaitLog("the agent is running")
	binary.WantText(t, s.Run(t, 1, "dlq", "replay", "--filter", "parse.wasm").Stdout(), "replayed 1 dead letter; 1 failed by the repair filter")
	s.Run(t, 2, "dlq", "purge")
	binary.WantText(t, s.Run(t, 0, "dlq", "purge", "--all").Stdout(), "purged 1 dead letter")
	running.Stop()
	binary.SameLines(t, "the output", s.Finished(t, "out"), []string{line.JSON()})
}
