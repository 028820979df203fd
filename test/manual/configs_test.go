package manual

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func validator(t *testing.T) func(config string) error {
	schema, err := jsonschema.NewCompiler().Compile(binary.Checkout("docs/sluice.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	return func(config string) error {
		var value map[string]any
		if _, err := toml.Decode(config, &value); err != nil {
			return err
		}
		return schema.Validate(value)
	}
}

func TestTheSchemaRefusesMistakes(t *testing.T) {
	validate := validator(t)
	const good = `sinks.out = { type = "file", channel = "c", path = "out", timeout = "3s", roll_count = "${N}" }`
	if err := validate(good); err != nil {
		t.Fatal(err)
	}
	for right, wrong := range map[string]string{
		"sinks": "sink", `"file"`: `"flie"`, "roll_count": "rol_count", `"3s"`: "3", `"${N}"`: `"many"`, `path = "out",`: "", `channel = "c",`: "",
	} {
		if validate(strings.Replace(good, right, wrong, 1)) == nil {
			t.Errorf("it allows %q for %q", wrong, right)
		}
	}
}

func TestTheExamplesFitTheSchema(t *testing.T) {
	validate := validator(t)
	for _, file := range files(t, "*.toml") {
		if text := read(t, file); regexp.MustCompile(`(?m)^\[(sources|sinks)\.`).MatchString(text) {
			if err := validate(text); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}

// unfinished matches the mistakes of a config that is only a part, or that names what its reader would have.
var unfinished = regexp.MustCompile(`there is no (channel|sink|interceptor|selector) |nothing drains it|no source or sink uses it|no source lists this channel|` +
	`nothing to run|no such file|does not exist|is not set|not on the class path`)

// loose holds, for each page that shows keys with no table, the table that they belong in.
var loose = map[string]string{
	"docs/configuration.md":               "[interceptors.x]\ntype = 'timestamp'\n",
	"connectors/elasticsearch/README.md":  "[sinks.x]\ntype = 'elasticsearch'\nurls = 'http://127.0.0.1:9200'\nchannel = 'x'\n",
	"connectors/internal/lines/README.md": "[sources.x]\ntype = 'taildir'\npaths = 'x'\nchannels = 'x'\n",
}

// pagesWithConfigCases show a config first, and later its cases.
var pagesWithConfigCases = []string{"docs/testing.md", "docs/state.md", logstashPage}

func TestTheCasesInTheDocsPass(t *testing.T) {
	for _, page := range pagesWithConfigCases {
		shown := blocks(t, page, "toml")
		config := shown[0]
		cases := strings.Join(slices.DeleteFunc(shown, func(text string) bool { return !strings.Contains(text, "[[case]]") }), "\n")
		s := binary.In(t, map[string]string{"agent.toml": config, "cases.toml": cases})
		binary.WantText(t, s.Run(t, 0, "test", "agent.toml").Stdout(), fmt.Sprint(strings.Count(cases, "[[case]]"), " cases passed"))
	}
}

func TestEveryConfigInTheDocs(t *testing.T) {
	validate := validator(t)
	for _, page := range files(t, "*.md") {
		for i, config := range blocks(t, page, "toml") {
			if strings.Contains(config, "[[case]]") {
				if !slices.Contains(pagesWithConfigCases, page) && page != "docs/first-filter.md" { // its walk runs them
					t.Errorf("no test runs the cases of %s", page)
				}
				continue
			}
			if !regexp.MustCompile(`(?m)^\[`).MatchString(config) {
				config = loose[page] + config
			}
			t.Run(fmt.Sprint(page, "#", i+1), func(t *testing.T) {
				t.Parallel()
				if err := validate(config); err != nil {
					t.Error(err)
				}
				s := withParser(t, map[string]string{"agent.toml": config, "logs/a.log": accesslog.Log(0, 100)})
				check := s.Start(t, "check", "agent.toml")
				if check.Wait() == 0 && strings.Contains(config, `type = "taildir"`) {
					binary.WantText(t, s.Run(t, 0, "run", "agent.toml", "--drain").Stderr(), "100 events read")
				}
				for _, mistake := range binary.Lines(check.Stderr()) {
					if !unfinished.MatchString(mistake) {
						t.Error(mistake)
					}
				}
			})
		}
	}
}
