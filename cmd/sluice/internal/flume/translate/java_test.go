package translate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatRunsInJava(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	const custom = "r.interceptors = i; i.type = com.example.ETL$Builder; "
	for _, c := range []struct{ lines, toml, finding string }{
		{
			custom + "i.cache.size = 5; i.token = ${env:SECRET}",
			"type = \"java\"\ncluster = \"java\"\nclass = \"com.example.ETL$Builder\"\nparams = { \"cache.size\" = \"5\", token = \"${SECRET}\" }\n",
			`g:2: note: interceptor "i" of source "r": com.example.ETL$Builder runs in a JVM, with no sandbox`,
		},
		{custom + "r.type = netcat; r.bind = h; r.port = 1", "Builder\"\nmethod = \"event\"", ""},
		{custom + "r.type = http; r.port = 1", "Builder\"\n\n", ""},
		{custom + "r.type = com.example.Mine; r.batchSize = 5", "params = { batchSize = \"5\", channels = \"c\" }\nack = \"committed\"", ""},
		{custom + "r.type = MySource", "Builder\"\nsource = \"r\"", ""},
		{custom + fromKafka + toKafka, `topic_header = "topic"`, "unless a filter changes it"},
		{"r.selector.type = com.example.ByKey; r.selector.unrouted = drop", "\nunrouted = \"drop\"", ""},
		{"k.type = hive; k.hive.table = t", `class = "org.apache.flume.sink.hive.HiveSink"`, `Sluice has no type "hive", so Flume's own class runs it`},
		{
			"r.type = http; r.port = 1; r.handler = com.example.Handler; r.handler.x = y",
			"type = \"java\"\nchannels = [\"c\"]\ncluster = \"java\"\nclass = \"org.apache.flume.source.http.HTTPSource\"\n" +
				`params = { "handler.x" = "y", channels = "c", handler = "com.example.Handler", port = "1" }`,
			`handler is "com.example.Handler", which only Java can run`,
		},
		{"r.type = spooldir; r.spoolDir = s; r.deserializer = AVRO", "SpoolDirectorySource", ""},
		{"k.type = hdfs; k.hdfs.path = /a; k.hdfs.fileType = CompressedStream; k.hdfs.codeC = lzop", "HDFSEventSink", `lacks the codec "lzop"`},
		{"k.type = hbase; k.table = t; k.columnFamily = f; k.serializer = com.example.Rows", "sink.hbase.HBaseSink", ""},
	} {
		result, findings := translated(Options{}, c.lines)
		contains(t, result.TOML, c.toml, "[clusters.java]")
		contains(t, findings, c.finding)
		if strings.Contains(findings, "is ignored") || strings.Contains(findings, "hbase-site.xml") {
			t.Errorf("%s has findings of a native component:\n%s", c.lines, findings)
		}
	}
}

func TestTheJVMGetsWhatFlumeNgWouldGiveIt(t *testing.T) {
	home := t.TempDir()
	for name, text := range map[string]string{"lib/flume-ng-core-1.11.0.jar": "", "bin/hadoop": "#!/bin/sh\necho a warning\necho '/h/conf:/h/lib/*'"} {
		file := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for name, value := range map[string]string{
		"FLUME_HOME": "", "FLUME_CLASSPATH": "/b.jar", "JAVA_HOME": "/jre", "JAVA_OPTS": "-Xms1m -Xmx2m", "HADOOP_HOME": home,
	} {
		t.Setenv(name, value)
	}
	java := JavaOptions{ClassPath: "a/*", PluginsPath: "p:/q", JVM: []string{"-Xmx3m"}, Unused: []string{"-Xmx3m"}}
	options := Options{ConfDir: filepath.Join(home, "conf"), Java: java}

	result, _ := translated(options, "k.type = com.example.Mine")
	contains(t, strings.ReplaceAll(result.TOML, home, "HOME"), `[clusters.java]
flume_home = "HOME"
conf_dir = "HOME/conf"
classpath = ["/opt/flume/a/*", "/b.jar"]
plugins_path = ["/opt/flume/p", "/q"]
hadoop_classpath = ["/h/conf", "/h/lib/*"`, `java_home = "/jre"
jvm_options = ["-Xms1m", "-Xmx2m", "-Xmx3m"]
dir = "/opt/flume"
`)
	result, findings := translated(options, "")
	contains(t, findings, "no component runs in Java, so these have no effect: -Xmx3m")
	if strings.Contains(result.TOML, "java") {
		t.Errorf("an agent with no Java class has:\n%s", result.TOML)
	}
}
