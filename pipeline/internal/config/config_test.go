package config_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
)

type source struct{}

func (*source) Run(context.Context, pipeline.Intake) error { return nil }

type sink struct {
	URL      string          `toml:"url,required"`
	Wait     time.Duration   `toml:"wait" default:"30s"`
	Size     pipeline.Bytes  `toml:"size" default:"1MiB" max:"1GiB"`
	Port     uint16          `toml:"port"`
	Format   string          `toml:"format" default:"text" enum:"text,json"`
	File     pipeline.Path   `toml:"file"`
	Password pipeline.Secret `toml:"password"`
	Params   map[string]any  `toml:"params"`
	TLS      *struct {
		CAFile pipeline.Path `toml:"ca_file" watch:"true"`
	} `toml:"tls"`
}

func (*sink) Write(context.Context, *pipeline.Batch) error { return nil }

func (s *sink) Check(pipeline.Env) error {
	if s.URL == "bad" {
		return errors.Join(pipeline.KeyErrorf("url", "not a URL"), pipeline.KeyErrorf("port", "not a port"))
	}
	if s.TLS != nil && s.TLS.CAFile != "" {
		if _, err := os.Stat(string(s.TLS.CAFile)); err != nil {
			return pipeline.KeyErrorf("tls.ca_file", "there is no such certificate")
		}
	}
	return nil
}

var options = config.Options{Definitions: append(admin.Builtins(),
	pipeline.DefineSource[source]("tail", ""), pipeline.DefineSink[sink]("web", ""))}

// valid ends in the table of a sink, on line 9.
const valid = `[sources.in]
type = "tail"
channels = ["main"]
[channels.main]
type = "memory"
[sinks.out]
type = "web"
channel = "main"
url = "u"
`

func with(old, replacement string) string { return strings.Replace(valid, old, replacement, 1) }

func TestMistakesNameThePlaceAndTheFix(t *testing.T) {
	const spare = "[sinks.spare]\ntype = \"web\"\nurl = \"u\"\nchannel = \"main\"\n"
	for text, want := range map[string]string{
		with("url", "ulr"):                  `9: sink "out": unknown key "ulr"; did you mean "url"?`,
		with(`url = "u"`, ""):               `6: sink "out": key "url" is missing; it is required`,
		with(`"u"`, `""`):                   `9: sink "out": key "url": must not be empty`,
		with(`"web"`, `"wbe"`):              `7: sink "out": unknown type "wbe"; did you mean "web"?`,
		with(`type = "memory"`, ""):         `4: channel "main": key "type" is missing; choose from file, memory, spillable`,
		with(`l = "main"`, `l = "mian"`):    `8: sink "out": key "channel": there is no channel "mian"; did you mean "main"?`,
		with(`["main"]`, `["main"`):         `4: not valid TOML: expected a comma (',') or array terminator (']'), but got '['`,
		with(`"main"]`, `"main", "main"]`):  `3: source "in": key "channels": channel "main" is listed twice; list it once`,
		with("[sources.in]", "[source.in]"): `1: unknown key "source"; did you mean "sources"?`,
		with("[sources.in]", "[[sources]]"): `1: "sources" must be a table in single brackets, but is a list`,
		with("sources.in", `sources."a/b"`): `1: sources: "a/b" cannot be a name; use up to 128 letters, digits, _, - and .`,

		valid + "wait = 30":                   `10: sink "out": key "wait": 30 has no unit; write "30s" for seconds, or use ms, m, h or d`,
		valid + "size = 64":                   `10: sink "out": key "size": 64 has no unit; write "64B" for bytes, or use KiB, MiB or GiB`,
		valid + `size = "1,5MiB"`:             `10: sink "out": key "size": "1,5MiB" is not a size; write one like "512KiB", "1.5MiB" or "2GiB"`,
		valid + `size = "2GiB"`:               `10: sink "out": key "size": 2GiB is too large; the most is 1GiB`,
		valid + "port = 70000":                `10: sink "out": key "port": expected a whole number from 0 to 65535, but found "70000"`,
		valid + `format = "jsn"`:              `10: sink "out": key "format": unknown value "jsn"; did you mean "json"?`,
		valid + `URL = "v"`:                   `9: sink "out": keys "URL" and "url" differ only in letter case; keep one`,
		valid + `file = "C:\temp"`:            `10: sink "out": key "file": "C:\temp" holds a control character; write a path with backslashes in single quotes`,
		valid + "[sinks.out.tls]\ncafile = 1": `11: sink "out": unknown key "tls.cafile"; did you mean "ca_file"?`,
		valid + "tls = true":                  `10: sink "out": key "tls": expected a table, like { name = value }, but found true or false`,
		valid + "parallel = 2":                `10: sink "out": key "parallel": this web sink writes one batch at a time, to keep order; remove the key`,
		valid + `cluster = "es"`:              `10: sink "out": key "cluster": there is no [clusters.es]; there are none`,
		valid + "batch_size = 100001": `10: sink "out": key "batch_size": 100001 is more than the 100000 events that channel "main" holds; ` +
			`lower it, or raise the channel's capacity`,
		valid + `file = "${NOT_SET}"`: `10: sink "out": key "file": the environment variable NOT_SET is not set; set it, ` +
			`give a default as in ${NOT_SET:-value}, or write $${NOT_SET} to keep the text`,
		valid + "[channels.idle]\ntype = \"file\"": `10: channel "idle": nothing drains it; add a sink with channel = "idle", or remove the channel`,
		valid + "[dead_letters]\nchannel = \"main\"": `11: [dead_letters]: key "channel": source "in" also puts into "main"; ` +
			`give dead letters a channel of their own`,
		valid + spare + "[sink_groups.g]\nprocessor = \"failover\"\nsinks = [\"out\", \"spar\"]": `16: sink group "g": key "sinks": ` +
			`there is no sink "spar"; did you mean "spare"?`,
		with("channels =", "selector = \"s\"\nchannels =") + "[selectors.s]\ntype = \"replicating\"\noptional = \"man\"": `11: selector "s": ` +
			`it routes to channel "man", which is not among the channels of source "in"; did you mean "main"?`,

		"":                                  ` there is nothing to run; add [sources.NAME], [channels.NAME] and [sinks.NAME], or see ` + "`sluice init`",
		"a = " + strings.Repeat("[", 1<<19): ` tables or arrays are nested more than 64 deep; look for a missing ] or }`,
		strings.Repeat("a.", 1<<18) + "a=1": ` tables or arrays are nested more than 64 deep; look for a missing ] or }`,
	} {
		if _, err := config.Parse("agent.toml", text, options); fmt.Sprint(err) != "agent.toml:"+want {
			t.Errorf("got  %v\nwant agent.toml:%s", err, want)
		}
	}
}

func TestAllMistakesComeAtOnceInOrder(t *testing.T) {
	_, err := config.Parse("a.toml", strings.ReplaceAll(with(`"u"`, `"bad"`)+"wait = 1\nsiz = 1\n[agent]\ndatadir = 1", "tail", "tale"), options)
	var lines []int
	mistakes, _ := errors.AsType[config.Mistakes](err)
	for _, m := range mistakes {
		lines = append(lines, m.Line)
	}
	if !reflect.DeepEqual(lines, []int{2, 6, 9, 10, 11, 13}) {
		t.Errorf("the mistakes are on lines %v:\n%v", lines, err)
	}
}

func TestValuesAreReadAsPeopleWriteThem(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "été 日本")
	t.Setenv("PORT", "8080")
	t.Setenv("TRICKY", "x\"\nport = ${PORT}")
	text := "\uFEFF" + strings.ReplaceAll(`
		[Sources.in]
		Type = "TAIL"
		channels = "main"
		[channels.main]
		type = "memory"
		capacity = 50
		[clusters.shared]
		url = "${TRICKY} ${NOT_SET:-fallback} $${kept} $1"
		wait = "1h"
		[sinks.out]
		type = "web"
		cluster = "shared"
		channel = "main"
		wait = "2d"
		size = "1.5 mib"
		port = "${PORT}"
		format = "JSON"
		file = "logs/*.log"
		password = { file = "secret" }
		params = { Nested = { list = [1, "${PORT}"] } }
	`, "\n", "\r\n")
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "secret"), []byte("s3cret\r\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "agent.toml"), []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	c, err := config.Load(filepath.Join(dir, "agent.toml"), options)
	if err != nil {
		t.Fatal(err)
	}
	want := &sink{
		URL: "x\"\nport = ${PORT} fallback ${kept} $1", Wait: 48 * time.Hour, Size: 3 << 19, Port: 8080, Format: "json",
		File: pipeline.Path(filepath.Join(dir, "logs/*.log")), Password: "s3cret",
		Params: map[string]any{"Nested": map[string]any{"list": []any{int64(1), "8080"}}},
	}
	fresh, err := c.Sinks[0].New(pipeline.Env{})
	if err != nil || !reflect.DeepEqual(c.Sinks[0].Probe, want) || !reflect.DeepEqual(fresh, want) || fresh == c.Sinks[0].Probe {
		t.Errorf("got %+v, and then %+v, %v", c.Sinks[0].Probe, fresh, err)
	}
	if printed := fmt.Sprintf("%v %+v %#v", want, want, want); strings.Contains(printed, "s3cret") {
		t.Errorf("the secret prints: %s", printed)
	}
	if c.Sources[0].BatchSize != 50 || c.Sinks[0].BatchSize != 50 || string(c.Agent.DataDir) != filepath.Join(dir, "data") {
		t.Errorf("the defaults are %+v, %+v and %+v", c.Sources[0].Batching, c.Sinks[0].Batching, c.Agent)
	}
}

func TestAHugeFileIsRefused(t *testing.T) {
	if _, err := config.Load("/dev/zero", options); err == nil || !strings.Contains(err.Error(), "limit of 1 MiB") {
		t.Error(err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(valid + "wait = \"1s\"\nparams = { a = [[1], { b = 2 }] }\n[[sinks.out.tls]]\n[sink_groups.g]\nsinks = \"out\"")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "file") || strings.Contains(text, `\`) { // it would read any file that the fuzzer names
			return
		}
		if c, err := config.Parse("agent.toml", text, options); (c == nil) == (err == nil) {
			t.Errorf("got %v and %v", c, err)
		}
	})
}
