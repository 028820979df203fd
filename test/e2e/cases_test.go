package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// fanOut has a variable, a secret file, a certificate and a keytab that no machine has.
const fanOut = `
[sources.apps]
type = "taildir"
interceptors = ["noise", "id", "stamp"]
selector = "by_app"
channels = ["raw", "clean"]
file_header = "file"
multiline = { preset = "java" }
groups.shop = { paths = ["/logs/shop/*.log"], headers = { app = "shop", key = "k1" } }
groups.other = { paths = ["/logs/other/*.log"], headers = { app = "other" } }

[interceptors.noise]
type = "regex_filter"
pattern = "^DEBUG"
action = "drop"

[interceptors.id]
type = "uuid"
when = { app = "shop" }

[interceptors.stamp]
type = "timestamp"

[interceptors.mask]
type = "search_replace"
pattern = 'card=\d+'
replacement = "card=${SLUICE_TEST_MASK}"

[interceptors.private]
type = "regex_filter"
pattern = "private"
action = "drop"

[selectors.by_app]
type = "multiplexing"
header = "app"
mapping = { shop = ["raw", "clean"], "Bad Name" = ["raw", "clean"] }
unrouted = "drop"

[channels.raw]
type = "file"

[channels.clean]
type = "memory"
interceptors = ["private", "mask"]

[sinks.archive]
type = "file"
channel = "raw"
path = "out/%{app}/%Y-%m-%d"
time_zone = "local"

[sinks.lake]
type = "hdfs"
channel = "raw"
path = "hdfs://${SLUICE_TEST_NAMENODE}/logs/%{app}"
format = "avro"
kerberos = { principal = "a@B", keytab = "none.keytab", config = "none.conf", namenode_principal = "nn/_HOST" }

[sinks.bus]
type = "kafka"
channel = "clean"
brokers = ["${SLUICE_TEST_BROKER}"]
topic = "logs-%{app}"
tls = { ca_file = "none.pem" }
sasl = { mechanism = "plain", username = "u", password = { file = "none.txt" } }

[sinks.search]
type = "elasticsearch"
channel = "clean"
urls = ["${SLUICE_TEST_URL}"]
index = "%{app}-%Y.%m.%d"
id_header = "key"
batch_size = "${SLUICE_TEST_BATCH}"
`

const (
	fanOutTop = "env = { SLUICE_TEST_MASK = 'X' }\n"
	shopEvent = `in = [{ body = '{"n":9007199254740993,"user":{"name":"ann","card":"card=12"}}', headers = { app = "shop", key = "7" } }]` + "\n"
)

func fanOutWith(t *testing.T, cases string) binary.Shell {
	return binary.In(t, map[string]string{"agent.toml": fanOut, "cases.toml": fanOutTop + cases})
}

func TestCasesSeeWhatEachSinkWouldWrite(t *testing.T) {
	t.Parallel()
	s := fanOutWith(t, `
[[case]]
now = 2027-03-04T05:06:07Z
`+shopEvent+`
out.archive = [{ path = "out/shop/2027-03-04", prefix = "events", contains = "card=12" }]
out.lake = [{ path = "/logs/shop", headers = { timestamp = "1804136767000" } }]
out.bus = [{ topic = "logs-shop", key = "7", absent = ["headers.key", "headers.sluice.arrival"], lacks = "card=12" }]
out.search = [{ index = "shop-2027.03.04", action = "index", id = "7", fields = { user.card = "card=X", "@timestamp" = "2027-03-04T05:06:07.000Z" } }]
dropped = 0

[[case]]
name = "lines are joined, and get the headers of their file"
file = "/logs/shop/a.log"
lines = ["DEBUG x", "ERROR y", "java.io.IOException: z", "\tat a.B.c(B.java:1)", "private"]
out.archive = ["ERROR y\njava.io.IOException: z\n\tat a.B.c(B.java:1)", "private"]
out.bus = [{ key = "k1", headers = { file = "/logs/shop/a.log" } }]
dropped = { noise = 1, "private@clean" = 1 }

[[case]]
name = "a case can choose the local zone"
env = { TZ = "Pacific/Auckland" }
`+shopEvent+`
out.archive = [{ path = "out/shop/2026-01-02" }]

[[case]]
name = "a sink's refusal is a dead letter"
in = [{ body = "x", headers = { app = "Bad Name", key = "1" } }, "no route"]
failed = [{ by = "bus", reason = "illegal name" }, { by = "search" }]
dropped = { by_app = 1 }
`)
	s.Env = []string{"SLUICE_TEST_MASK=real", "TZ=Pacific/Honolulu"}
	binary.WantText(t, s.Run(t, 0, "test", "agent.toml", "--explain").Stdout(), "4 cases passed",
		"interceptor noise: dropped", "interceptor private@clean: dropped", "interceptor id: passed over", "selector by_app: dropped")
	if entries, _ := os.ReadDir(s.Dir); len(entries) != 2 {
		t.Errorf("the test left %v", entries)
	}
}

func TestACaseThatIsWrongOrChecksNothingDoesNotPass(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		keys string
		code int
		want string
	}{
		{`out.search = [{ fields = { n = 9007199254740992 } }]`, 1, "body.n is 9007199254740993, not 9007199254740992"},
		{`out.search = [{ fields = { user = {} } }]`, 1, "body.user is"},
		{`out.search = [{ absent = ["[user][name]"] }]`, 1, "[user][name] is there"},
		{`out.search = [{ topic = "shop" }]`, 1, "topic is missing"},
		{`out.archive = [{ lacks = "ann" }]`, 1, `it holds "ann"`},
		{`out.archive = [{ absent = ["headers.app"] }]`, 1, "writes no headers"},
		{`out.archive = []`, 1, "would write 1, not 0"},
		{`dropped = { noise = 1 }`, 1, "- { noise = 1 }"},
		{`failed = ["x"]`, 1, `- "x"`},
		{``, 1, "expects nothing"},
		{`out = {}`, 1, "expects nothing"},
		{`out.serch = []`, 2, `did you mean "search"?`},
		{`out = []`, 2, "must name its sink"},
		{`dropped = { nois = 0 }`, 2, `did you mean "noise"?`},
		{`out.search = [{ indx = "a" }]`, 2, `cases.toml:4: event 1 of out.search: unknown key "indx"`},
		{`out.search = [{ fields = {} }]`, 2, "checks nothing"},
		{`source = "app"`, 2, `did you mean "apps"?`},
		{`now = 2026-01-01`, 2, "with its offset"},
	} {
		p := fanOutWith(t, "[[case]]\n"+shopEvent+c.keys).Run(t, c.code, "test", "agent.toml")
		binary.WantText(t, p.Stdout()+p.Stderr(), c.want)
	}
	binary.WantText(t, fanOutWith(t, "").Run(t, 1, "test", "agent.toml").Stderr(), "there are no cases")
}

func TestAnInterceptorsSecretComesFromTheCase(t *testing.T) {
	t.Parallel()
	const in = "[[case]]\nin = [{ body = 'card=1', headers = { app = 'shop', key = '1' } }]\nout.bus = ['card=Y']\n"
	s := binary.In(t, map[string]string{
		"agent.toml": fanOut,
		"file.toml":  strings.Replace(fanOut, `"card=${SLUICE_TEST_MASK}"`, `{ file = "mask.txt" }`, 1),
		"cases.toml": in,
		"given.toml": in + `secret_files = { "mask.txt" = "card=Y" }`,
	})
	s.Env = []string{"SLUICE_TEST_MASK=Y"}
	binary.WantText(t, s.Run(t, 2, "test", "agent.toml").Stderr(), `add env = { SLUICE_TEST_MASK = "a test value" }`)
	binary.WantText(t, s.Run(t, 2, "test", "file.toml").Stderr(), "add secret_files = ")
	s.Run(t, 0, "test", "file.toml", "given.toml")
}

func TestCheckOfflineExcusesOnlyWhatTheMachineLacks(t *testing.T) {
	t.Parallel()
	s := fanOutWith(t, "")
	s.Run(t, 2, "check", "agent.toml")
	binary.WantText(t, s.Run(t, 0, "check", "agent.toml", "--offline").Stdout(), "is valid")
	for _, c := range [][3]string{
		{`ca_file = "none.pem"`, `cert_file = "none.pem"`, "needs its private key"},
		{`id_header = "key"`, `id_heder = "key"`, `did you mean "id_header"?`},
		{`"^DEBUG"`, `"(DEBUG"`, `key "pattern"`},
		{`type = "timestamp"`, "type = 'wasm'\nmodule = 'none.wasm'", "none.wasm"},
	} {
		s.Write(t, "agent.toml", strings.Replace(fanOut, c[0], c[1], 1))
		binary.WantText(t, s.Run(t, 2, "check", "agent.toml", "--offline").Stderr(), c[2])
	}
	s.Write(t, "agent.toml", strings.Replace(fanOut, `type = "timestamp"`, "type = 'wasm'\nmodule = '${SLUICE_TEST_MODULE}'", 1))
	s.Run(t, 0, "check", "agent.toml", "--offline")
}

func TestTappedEventsAreRecordedAsCasesBesideTheAgent(t *testing.T) {
	t.Parallel()
	const line = "${HOME} $${x} \"a\" 'b' \x1b[2J \xff"
	s := binary.In(t, map[string]string{"a.log": "", "agent.toml": `
sources.in = { type = "taildir", paths = "a.log", poll_interval = "5ms", interceptors = ["id", "stamp"], channels = "c" }
interceptors.id.type = "uuid"
interceptors.stamp.type = "timestamp"
channels.c.type = "memory"
sinks.none = { type = "null", channel = "c" }
`})
	agent := s.Start(t, "run", "agent.toml")
	agent.AwaitLog("the agent is running")
	tap := s.Start(t, "tap", "agent.toml", "in", "--cases", "--events", "2")
	tap.AwaitLog("Tapping")
	s.Append(t, "a.log", binary.Text(line, strings.TrimSuffix(line, " \xff")))
	tap.Wait()
	s.Write(t, "inputs.toml", tap.Stdout())

	recorded := s.Run(t, 0, "test", "agent.toml", "inputs.toml", "--record").Stdout()
	binary.WantText(t, recorded, `out.none = [{ body = "${HOME} $${x}`, "body_base64")
	s.Append(t, "cases/live.toml", recorded)
	binary.WantText(t, s.Run(t, 0, "test", "agent.toml").Stdout(), "2 cases passed")
	agent.Stop()
}

func TestAnEventThatIsSplitIsNotDropped(t *testing.T) {
	t.Parallel()
	s := binary.In(t, map[string]string{"agent.toml": `
sources.in = { type = "stdin", interceptors = "e", channels = "c" }
interceptors.e = { type = "edit", steps = [{ split = "body.i" }] }
channels.c.type = "memory"
sinks.none = { type = "null", channel = "c" }
`, "cases.toml": `
[[case]]
in = ['{"i":[1,2]}']
out = ['{"i":1}', '{"i":2}']
dropped = 0

[[case]]
name = "to have no dead letter is an expectation"
in = ['{"i":[1]}']
failed = []
`})
	report := s.Run(t, 0, "test", "agent.toml", "--explain").Stdout()
	if strings.Contains(report, "dropped") {
		t.Error(report)
	}
}

func TestTheTimeThatDateReadsWinsOnlyInElasticsearch(t *testing.T) {
	t.Parallel()
	s := binary.In(t, map[string]string{"agent.toml": `
sources.in = { type = "stdin", interceptors = "time", channels = "c" }
interceptors.time = { type = "date", from_field = "t", formats = "ISO8601", required = false }
channels.c.type = "memory"
sinks.search = { type = "elasticsearch", channel = "c", urls = "${SLUICE_TEST_URL}", index = "l-%Y.%m.%d" }
sinks.flume = { type = "elasticsearch", channel = "c", urls = "${SLUICE_TEST_URL}", index = "f", format = "dynamic" }
sinks.other = { type = "null", channel = "c" }
`, "cases.toml": `
[[case]]
in = ['{"@timestamp":"2025-12-30T00:00:00Z","t":"2019-01-02"}']
out.search = [{ index = "l-2019.01.02", body = '{"original_@timestamp":"2025-12-30T00:00:00Z","t":"2019-01-02","@timestamp":"2019-01-02T00:00:00.000Z"}' }]
out.flume = [{ fields."@timestamp" = "2019-01-02T00:00:00.000Z", lacks = "sluice." }]
out.other = [{ body = '{"@timestamp":"2025-12-30T00:00:00Z","t":"2019-01-02"}', lacks = "sluice." }]

[[case]]
name = "the time of a source does not win"
in = [{ body = '{"@timestamp":"2025-12-30T00:00:00Z"}', headers.timestamp = "1500" }]
out.search = ['{"@timestamp":"2025-12-30T00:00:00Z"}']
`})
	s.Run(t, 0, "test", "agent.toml")
}
