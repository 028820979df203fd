package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/internal/config"
)

// numbered repeats a format, with a number for its %d.
func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestEachLimitIsNamedWhenItIsPassed(t *testing.T) {
	t.Setenv("LARGE", strings.Repeat("x", 100_000))
	secret := write(t, strings.Repeat("x", 1<<20))
	long := strings.Repeat("k", 600)
	const sink = `{ type = "web", url = "u", channel = "main"`
	const source = `{ type = "tail", channels = "main" }`
	const filled = "filled in, the config is larger than the limit of 16 MiB"
	for name, c := range map[string]struct{ text, want string }{
		"mistakes":      {numbered(101, "k%d=1\n"), "only the first 100 mistakes are listed"},
		"a long header": {"['" + long + long + "']\n" + numbered(50_000, "k%d=1\n"), "longer than the limit of 1024 bytes"},
		"nested keys":   {long + " = [{ a = 1 }, { " + long + " = 1 }]", "longer than the limit of 1024 bytes"},
		"a list":        {with(`["main"]`, "["+numbered(10_001, "'c%d',")+"]"), "the list has 10001 items; the limit is 10000"},
		"components":    {numbered(4097, "channels.c%d.type = 'memory'\n"), "there are 4097 channels; the limit is 4096"},
		"paths": {valid + "[sources]\n" + numbered(400, "s%d = "+source+"\n") + "[sinks]\n" + numbered(400, "s%d = "+sink+" }\n"),
			"there are 160801 ways from a source to a sink; the limit is 100000"},
		"variables":    {with(`"u"`, `"`+strings.Repeat("${LARGE}", 200)+`"`), filled},
		"secret files": {valid + numbered(17, "params.p%d.file = '"+secret+"'\n"), filled},
		"clusters": {valid + "[clusters.c]\n" + "params.p = '" + strings.Repeat("x", 1<<19) + "'\n[sinks]\n" + numbered(40, "s%d = "+sink+", cluster = 'c' }\n"),
			filled},
		"choices": {with(`l = "main"`, `l = "none"`) + "[channels]\n" + numbered(300, "c%d.type = 'memory'\n"), "choose one of the 301 that there are"},
	} {
		if _, err := config.Parse("agent.toml", c.text, options); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: %.500v", name, err)
		}
	}
}

func TestLongValuesAreNotLongKeys(t *testing.T) {
	long := strings.Repeat(`[{.=#`, 1000)
	text := valid + fmt.Sprintf("params.a = [\n['%[1]s'], # %[1]s\n[\"\\\"%[1]s\"]]\nparams.b = '''%[1]s\n'''''\nparams.c = \"\"\"%[1]s\"\"\"", long)
	if _, err := config.Parse("agent.toml", text, options); err != nil {
		t.Error(err)
	}
}
