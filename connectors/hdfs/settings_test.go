package hdfs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// confDir writes a core-site.xml of names and values as an editor might save it: with a BOM, CRLF and indented values.
func confDir(t *testing.T, pairs ...string) string {
	text := "\ufeff<?xml version=\"1.0\"?>\r\n<configuration>\r\n"
	for i := 0; i < len(pairs); i += 2 {
		text += fmt.Sprintf("<property><name> %s </name><value>\r\n  %s\r\n</value></property>\r\n", pairs[i], pairs[i+1])
	}
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "core-site.xml"), []byte(text+"</configuration>\r\n"), 0o600))
	return dir
}

func TestPathFindsTheNamenodes(t *testing.T) {
	t.Setenv("HADOOP_CONF_DIR", confDir(t,
		"fs.defaultFS", "hdfs://prod/", "dfs.nameservices", "prod, old", "dfs.ha.namenodes.prod", "a, b",
		"dfs.namenode.rpc-address.prod.a", "a.example:1", "dfs.namenode.rpc-address.prod.b", "b.example:2",
		"dfs.namenode.rpc-address.old", "old.example:3"))
	for path, want := range map[string]string{
		"hdfs://nn:9000/logs/%Y": "[nn:9000] /logs/%Y",
		"HDFS://nn":              "[nn:8020] /",
		"hdfs://a:1, b/x":        "[a:1 b:8020] /x",
		"hdfs://[::1]/x":         "[[::1]:8020] /x",
		"hdfs://prod/x":          "[a.example:1 b.example:2] /x",
		"hdfs://old/x":           "[old.example:3] /x",
		"hdfs:///x":              "[a.example:1 b.example:2] /x",
		"/x/%{app:-none}":        "[a.example:1 b.example:2] /x/%{app:-none}",
	} {
		s := newSink(t, path)
		must(t, s.Check(pipeline.Env{}))
		settings, err := s.settings()
		must(t, err)
		if got := fmt.Sprint(settings.options.Addresses, " ", s.Path.dir.String()); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestKeysWinOverHadoopsFiles(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "ann")
	s := newSink(t, "hdfs://nn/logs")
	s.ConfDir = pipeline.Path(confDir(t, "dfs.replication", "2", "dfs.blocksize", "64m", "fs.permissions.umask-mode", "027"))
	want := func(want string) {
		t.Helper()
		all, err := s.settings()
		must(t, err)
		if got := fmt.Sprintf("%s %d %d %o", all.options.User, all.replication, all.blockSize, all.umask); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	want("ann 2 67108864 27")
	s.User = "bob"
	s.Replication = new(5)
	s.BlockSize = new(pipeline.Bytes(1 << 20))
	want("bob 5 1048576 27")
}

func TestMistakesNameTheirFix(t *testing.T) {
	t.Setenv("HADOOP_CONF_DIR", "")
	const path = "path = 'hdfs://nn/logs'\n"
	conf := func(pairs ...string) string { return path + "hadoop_conf_dir = '" + confDir(t, pairs...) + "'" }
	notKeytab := filepath.Join(t.TempDir(), "keytab")
	must(t, os.WriteFile(notKeytab, []byte("\x05\x02\x00\x00\x01\x00hunter2"), 0o600))
	login := path + "kerberos = { principal = 'sluice', keytab = '" + notKeytab + "', config = 'absent' }"

	for _, c := range [][2]string{
		{"path = 'logs'", "must start with hdfs://"},
		{"path = 's3a://bucket/logs'", "must start with hdfs://"},
		{"path = '/logs'", "names no namenode"},
		{"path = 'hdfs://%{cluster}/logs'", "only the directory takes escapes"},
		{"path = 'hdfs://ann:hunter2@nn/logs'", "set the key user"},
		{"path = 'hdfs://a,,b/logs'", "not a namenode's host:port"},
		{"path = 'hdfs://nn:99999/logs'", "from 1 to 65535"},
		{"path = 'hdfs://nn/%H:%M'", `no ":"`},
		{"path = 'hdfs://nn/%{a:-b:c}'", `no ":"`},
		{path + "prefix = '%c'", `no ":"`},
		{path + "suffix = ':'", `no ":"`},
		{path + "block_size = '1000B'", "multiple of 512"},
		{path + "hadoop_conf_dir = 'absent'", "neither core-site.xml"},
		{conf("dfs.replication", "many"), `dfs.replication is "many"`},
		{conf("dfs.blocksize", "big"), `dfs.blocksize is "big"`},
		{conf("fs.permissions.umask-mode", "u=rwx"), "such as 022"},
		{conf("hadoop.security.authentication", "Kerberos"), "add this table"},
		{conf("a", "<"), "XML syntax error"},
		{login, "is not a keytab"},
		{login, "kerberos.config"},
		{login, "a name and a realm"},
		{login, "namenode_principal"},
		{login + "\nuser = 'ann'", "the principal is the user"},
	} {
		got := fmt.Sprint(agenttest.Check(t, agenttest.Setup{Components: []pipeline.Definition{Sink}, Config: agentConfig(c[0])}))
		if !strings.Contains(got, c[1]) || strings.Contains(got, "hunter2") {
			t.Errorf("%s\nwant %q and no secret, got: %s", c[0], c[1], got)
		}
	}
}

func FuzzPath(f *testing.F) {
	f.Add("hdfs://a:1,[::1]/logs/%{app:-x}/%Y")
	f.Fuzz(func(t *testing.T, text string) {
		var l location
		if l.UnmarshalText([]byte(text)) != nil {
			return
		}
		if !strings.HasPrefix(l.dir.String(), "/") {
			t.Errorf("%q gives the relative directory %q", text, l.dir)
		}
		if all, err := namenodes(l.authority, nil); l.authority != "" && (err != nil || len(all) == 0) {
			t.Errorf("%q was accepted, but gives %v, %v", text, all, err)
		}
	})
}
