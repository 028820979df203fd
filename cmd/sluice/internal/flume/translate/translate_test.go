package translate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// base is an agent with no finding. The tests' own lines are a second file, which wins.
const base = `a1.sources = r
a1.channels = c
a1.sinks = k
a1.sources.r.type = seq
a1.sources.r.channels = c
a1.channels.c.type = memory
a1.sinks.k.type = null
a1.sinks.k.channel = c
`

var shorthand = strings.NewReplacer("\nr.", "\na1.sources.r.", "\nc.", "\na1.channels.c.", "\nk.", "\na1.sinks.k.",
	"\ni.", "\na1.sources.r.interceptors.i.")

// translated reads base and some lines, which may be joined by "; " and use the shorthand.
func translated(options Options, lines string) (result Result, findings string) {
	options.WorkDir = "/opt/flume"
	options.Home = "/home/flume"
	lines = shorthand.Replace("\n" + strings.ReplaceAll(lines, "; ", "\n"))
	result = Translate([]File{{"f", []byte(base)}, {"g", []byte(lines[1:])}}, options)
	for _, f := range result.Findings {
		findings += f.String() + "\n"
	}
	return result, findings
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestFilesAsPeopleSaveThemGiveTheSameResult(t *testing.T) {
	const want = `# The Flume agent "a1" of "f".

[agent]
data_dir = "/home/flume/.sluice/a1"

[sources.r]
type = "seq"
channels = ["c"]
count = 0

[channels.c]
type = "memory"
capacity = 100

[sinks.k]
type = "null"
channel = "c"
`
	for name, text := range map[string]string{
		"clean":       base,
		"Windows":     "\ufeff" + strings.ReplaceAll(base, "\n", "\r\n"),
		"blanks":      strings.ReplaceAll(base, "\n", " \t\n  "),
		"comments":    strings.ReplaceAll(base, "\n", "\n# 配置\n#\xc5\xe4\xd6\xc3\n"),
		"letter case": strings.NewReplacer("seq", "SEQ", "memory", "Memory").Replace(base),
		"classes":     strings.NewReplacer("null", "org.apache.flume.sink.NullSink", "memory", "org.apache.flume.channel.MemoryChannel").Replace(base),
		"twice":       base + base,
		"two agents":  base + strings.ReplaceAll(base, "a1", "a2"),
	} {
		got := Translate([]File{{"f", []byte(text)}}, Options{Agent: "a1", Home: "/home/flume"})
		if got.TOML != want || got.Findings != nil {
			t.Errorf("%s: %v\n%s", name, got.Findings, got.TOML)
		}
	}
}

const (
	toKafka   = "k.type = org.apache.flume.sink.kafka.KafkaSink; k.brokerList = b:9092; "
	fromKafka = "r.type = org.apache.flume.source.kafka.KafkaSource; r.kafka.bootstrap.servers = b:9092; r.kafka.topics = in; "
	secondOne = "a1.channels = c d; a1.channels.d.type = memory; r.channels = c d; "
)

func TestWhatRuns(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	for _, c := range []struct{ lines, toml, finding string }{
		{"c.capacty = 5", "capacity = 100", "g:1: warning: a1.channels.c.capacty is ignored; did you mean capacity?"},
		{"a1.sink.k.type = logger", `type = "null"`, "g:1: warning: a1.sink.k.type is ignored; did you mean a1.sinks.k.type?"},
		{"al.sinks.k.type = logger", `type = "null"`, "it belongs to no agent; did you mean a1.sinks.k.type?"},
		{"a1.sinks.old.type = hive", `type = "null"`, `a1.sinks does not list "old"`},
		{"c.capacity = 5; c.capacity = 6", "capacity = 6", "g:2: warning: a1.channels.c.capacity is set on line 1 too"},
		{"c.capacity = 5 # five", "capacity = 100", "a comment needs a line of its own"},
		{"a1.channels = c d; a1.channels.d.type = file", "[channels.c]", `channel "d": nothing uses it, so it is left out`},
		{secondOne, `channels = ["c"]`, `channel "d": no sink drains it, so it is left out`},
		{"a1.sinks = k l; a1.sinks.l.type = avro; a1.sinks.l.channel = c", "[sinks.k]", `hostname is not set. As in Flume, sink "l" is left out`},
		{"r.selector.type = multiplexing; r.selector.mapping.eu.west = c", `mapping = { "eu.west" = ["c"] }`, "Sluice keeps them as dead letters"},
		{`r.interceptors = i; i.type = regex_filter; i.regex = \d`, `pattern = "d"`, `\d is read as d; write \\d`},
		{"r.interceptors = i; i.type = static; i.value = ${REGION}", `"$${REGION}"`, "${REGION} has no value"},
		{"r.interceptors = i; i.type = static; i.value = ${a1.sinks}-${env:SECRET}-${sys:user.home}", `"k-hunter2-/home/flume"`, ""},
		{
			"r.interceptors = i; i.type = WASM; i.module = f.wasm; i.field = at; i.token = ${env:SECRET}; i.wasm.timeout = 2s",
			"module = \"/opt/flume/f.wasm\"\ntimeout = \"2s\"\nparams = { field = \"at\", token = \"${SECRET}\" }", "",
		},
		{"r.selector.type = wasm; r.selector.module = /f.wasm", "[selectors.r]\ntype = \"wasm\"\nmodule = \"/f.wasm\"", ""},
		{"r.type = http; r.port = 80", `listen = "0.0.0.0:80"`, ""},
		{"r.type = http; r.port = 80", `ack = "committed"`, ""},
		{"r.type = avro; r.bind = h; r.port = 1", `ack = "committed"`, ""},
		{"r.type = thrift; r.bind = h; r.port = 1", `ack = "committed"`, ""},
		{"r.type = netcat; r.bind = h; r.port = 1", `ack = "committed"`, ""},
		{"r.type = syslogudp; r.port = 514; r.bind = 127.0.0.1", `listen = "0.0.0.0:514"`, "did you mean host?"},
		{"r.type = taildir; r.filegroups = g; r.filegroups.g = logs/.*log", `handover_file = "/home/flume/.flume/taildir_position.json"`, ""},
		{"r.type = kafka; r.zookeeperConnect = z:2181; r.topic = in; r.groupId = g", "zookeeper = \"z:2181\"\ntopics = [\"in\"]\ngroup = \"g\"\n", ""},
		{fromKafka, `start_at = "latest"`, ""},
		{fromKafka + toKafka + "k.topic = out", "topic = \"out\"\nrecord_headers", "back to the topic they came from"},
		{
			toKafka + `k.kafka.producer.security.protocol = SASL_PLAINTEXT; k.kafka.producer.sasl.mechanism = PLAIN; ` +
				`k.kafka.producer.sasl.jaas.config = Module required username="u" password="p w";`,
			`sasl = { mechanism = "plain", password = "p w", username = "u" }`, "",
		},
		{
			toKafka + "k.kafka.producer.security.protocol = SSL; k.kafka.producer.ssl.truststore.location = t.jks; " +
				"k.kafka.producer.ssl.truststore.password = ${env:SECRET}",
			`tls = { ca_file = "/opt/flume/t.jks", ca_password = "${SECRET}" }`, "",
		},
		{toKafka + "k.kafka.bootstrap.servers = PLAINTEXT://a:1, SSL://b:2,", `brokers = ["a:1", "b:2"]`, ""},
		{"r.type = spooldir; r.spoolDir = s; r.inputCharset = ISO8859_1", `encoding = "ISO-8859-1"`, ""},
		{"k.type = hdfs; k.hdfs.path = hdfs://n/; k.hdfs.timeZone = Asia/Beijing", `time_zone = "UTC"`, "there is no time zone"},
		{"k.type = http; k.endpoint = http://h/", `url = "http://h/"`, "again after a 200"},
		{"k.type = hdfs; k.hdfs.path = hdfs://n/%{a}/5%", `path = "hdfs://n/%{a:-}/5%%"`, ""},
		{
			"a1.sinks = k l; a1.sinks.l.type = null; a1.sinks.l.channel = c; a1.sinkgroups = g; a1.sinkgroups.g.sinks = k l; " +
				"a1.sinkgroups.g.processor.type = failover; a1.sinkgroups.g.processor.priority.l = 5",
			`sinks = ["l", "k"]`, "",
		},
	} {
		result, findings := translated(Options{}, c.lines)
		contains(t, result.TOML, c.toml)
		if c.finding == "" && findings != "" || !strings.Contains(findings, c.finding) {
			t.Errorf("%s\nfinds:\n%swant %q", c.lines, findings, c.finding)
		}
	}
}

func TestWhatIsRefused(t *testing.T) {
	for lines, want := range map[string]string{
		"a2.sources = r":    "f: error: it holds several agents; choose one with -n: a1, a2",
		`k.type = "logger"`: "quotes count as part of a value",
		"r.type = taildir; r.filegroups = g; r.filegroups.g = /logs/*.log": "the file's name is a regex, so write .*.log",
		"k.type = loger":                                                             `the nearest type is "logger"`,
		"r.interceptors = i; i.type = timestmp":                                      `the nearest type is "timestamp"`,
		"r.interceptors = i; i.type = wasm":                                          "add a1.sources.r.interceptors.i.module = ",
		"c.type = com.example.MyChannel":                                             "only a source, an interceptor, a selector or a sink can be a Java class",
		"k.type = file_roll; k.sink.directory = d; k.sink.serializer = txt":          `sink.serializer is "txt", which is not supported`,
		"k.channel = nowhere":                                                        "Flume would deliver nothing either",
		"r.totalEvents = ${a1.sources.r.totalEvents}":                                "refer to each other without end",
		"r.interceptors = i; i.type = regex_filter; i.regex = (a":                    `g:3: error: interceptor "i" of source "r": regex: a ( is not closed`,
		toKafka + "k.kafka.producer.security.protocol = SASL_PLAINTEXT":              "SASL has no login",
		secondOne + "a1.sinks = k l; a1.sinks.l.type = avro; a1.sinks.l.channel = d": `Flume would block it once channel "d" is full`,
	} {
		result, findings := translated(Options{}, lines)
		contains(t, findings, want)
		if result.TOML != "" {
			t.Errorf("%s gives TOML", lines)
		}
	}
	_, findings := translated(Options{Agent: "agent"}, "a2.sinks = k")
	contains(t, findings, `it holds no agent "agent"; choose one with -n: a1, a2`)
}

func TestMonitoringOptions(t *testing.T) {
	for kind, want := range map[string]string{"HTTP": `listen = "0.0.0.0:41414"`, "ganglia": `hosts = ["a:1", "b:2"], interval = "60s", protocol = "3.1"`} {
		result, _ := translated(Options{System: map[string]string{"flume.monitoring.type": kind, "flume.monitoring.hosts": "a:1,b:2"}}, "")
		contains(t, result.TOML, want)
	}
}

func TestFlumesChannelDataStopsOnlyARun(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "log-1"), []byte("events"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, running := range []bool{false, true} {
		result, findings := translated(Options{Running: running}, "c.type = file; c.dataDirs = /nowhere, "+dir)
		contains(t, findings, dir+" may hold events", "Drain it first")
		if (result.TOML == "") != running {
			t.Errorf("running is %v, and the TOML %q", running, result.TOML)
		}
	}
}

// FuzzTranslate checks that an agent is either translated or refused, and never left without a word.
func FuzzTranslate(f *testing.F) {
	for _, seed := range []string{fromKafka + toKafka, secondOne, "k.type = hdfs; k.hdfs.path = /%Y", "r.type = multiport_syslogtcp; r.ports = 1 2",
		"r.interceptors = i; i.type = regex_extractor; i.regex = (a); i.serializers = s; i.serializers.s.name = n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, lines string) {
		result, findings := translated(Options{Agent: "a1"}, lines)
		if result.TOML == "" && !strings.Contains(findings, ": error: ") || strings.Count(result.TOML, "\n") != len(result.Origins) {
			t.Fatalf("%d origins for:\n%s\n%s", len(result.Origins), result.TOML, findings)
		}
	})
}
