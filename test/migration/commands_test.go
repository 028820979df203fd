package migration

import (
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestMain(m *testing.M) { binary.Main(m) }

const tailing = `a1.sources = r
a1.channels = c
a1.sinks = k
a1.sources.r.type = TAILDIR
a1.sources.r.channels = c
a1.sources.r.filegroups = g
a1.sources.r.filegroups.g = logs/access.log
a1.channels.c.type = memory
a1.sinks.k.type = logger
a1.sinks.k.channel = c
a1.sinks.k.maxBytesToLog = 500
`

func home(t *testing.T, config string) binary.Shell {
	s := binary.In(t, map[string]string{"conf/flume.conf": config})
	s.Env = []string{"HOME=" + s.Dir}
	return s
}

func TestImportPassesCheck(t *testing.T) {
	s := home(t, "")
	imported := s.Run(t, 0, "import", binary.Checkout("test/migration/testdata/others.conf"))
	if imported.Stderr() != "" {
		t.Error(imported.Stderr())
	}
	s.Append(t, "elsewhere/agent.toml", imported.Stdout())
	binary.WantText(t, s.Run(t, 0, "check", "elsewhere/agent.toml").Stdout(),
		"queue (jms)", "orders (kafka)", "disk (file)", "spill (spillable)", "topic (kafka)", "search (elasticsearch)", "rows (hbase)")
}

func TestMistakeInTheTOMLPointsAtTheProperties(t *testing.T) {
	s := home(t, tailing+"a1.sources.r.interceptors = i\na1.sources.r.interceptors.i.type = regex_filter\na1.sources.r.interceptors.i.regex = [z-a]\n")
	binary.WantText(t, s.Run(t, 2, "agent", "-n", "a1", "-f", "conf/flume.conf").Stderr(), "conf/flume.conf:13: error: ", "z-a")
}

func TestBadCalls(t *testing.T) {
	s := home(t, tailing)
	for args, want := range map[string]string{
		"agent -n a2 -f conf/flume.conf": `no agent "a2"; choose one with -n: a1`,
		"agent -n a1 -f absent.conf":     "absent.conf: no such file",
		"agent -n a1":                    "expected: sluice agent -n NAME -f FILE",
		"agent -n a1 -z 127.0.0.1:2181":  "--zkConnString is not supported",
		"import":                         "expected: sluice import FILE",
	} {
		binary.WantText(t, s.Run(t, 2, strings.Fields(args)...).Stderr(), want)
	}
}

func TestAgentTakesFlumesFlagsAndAWasmFilter(t *testing.T) {
	s := home(t, tailing+`a1.sources.r.interceptors = i
a1.sources.r.interceptors.i.type = wasm
a1.sources.r.interceptors.i.drop_path = /private
a1.sources.r.interceptors.i.module = `+binary.Checkout("cmd/sluice/internal/demo/parse.wasm"))
	for _, path := range []string{"/private", "/public"} {
		s.Append(t, "logs/access.log", `192.0.2.1 - - [05/Mar/2024:07:08:09 +0000] "GET `+path+` HTTP/1.1" 200 5 "-" "curl"`+"\n")
	}
	agent := s.Start(t, "agent", "--conf", "conf", "--conf-file", "conf/flume.conf", "-name", "a1", "--no-reload-conf",
		"-Xmx1g", "-XX:+UseG1GC", "-Dflume.root.logger=INFO,console", "-Dfile.encoding=UTF-8")
	agent.AwaitLog("/public")
	agent.Stop()
	binary.WantText(t, agent.Stderr(), "-Xmx1g -XX:+UseG1GC -Dfile.encoding", "status")
	if strings.Contains(agent.Stderr(), "/private") {
		t.Error("the filter has not got its param")
	}
	binary.WantText(t, s.Read(t, ".flume/taildir_position.json"), `logs/access.log"`)
}

func TestAgentReloadsThePropertiesAndOutlivesAMistake(t *testing.T) {
	s := home(t, tailing)
	s.Append(t, "logs/access.log", "first line\n")
	agent := s.Start(t, "agent", "-n", "a1", "-f", "conf/flume.conf")
	agent.AwaitLog("first line")
	s.Append(t, "conf/flume.conf", "a1.channels.c.type = memry\n")
	agent.AwaitLog("the nearest type is")
	s.Append(t, "logs/other.log", "second line\n")
	s.Append(t, "conf/flume.conf", "a1.channels.c.type = memory\na1.sources.r.filegroups.g = logs/other.log\n")
	agent.AwaitLog("second line")
	agent.Stop()
}
