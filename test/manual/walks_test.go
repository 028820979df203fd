//go:build integration

package manual

import (
	"slices"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// walks holds the way through each page: what its reader would have at hand, and what they should then see.
var walks = map[string]func(*reader){
	"README.md":                     firstSteps,
	"docs/install.md":               install,
	"docs/contributing.md":          contribute,
	"docs/performance.md":           measure,
	"filters/conformance/README.md": conform,

	"docs/operations.md":                 replayDeadLetters,
	"docs/grok.md":                       tryGrok,
	"docs/reload.md":                     changeARunningAgent,
	"docs/migration.md":                  swapForFlume,
	"connectors/http/README.md":          sendHello("8080"),
	"connectors/netcat/README.md":        sendHello("44444"),
	"connectors/syslog/README.md":        sendHello("5140"),
	"connectors/elasticsearch/README.md": measureTheSink,

	"docs/first-filter.md":                       firstFilter,
	"docs/scripts.md":                            scripts,
	"docs/wasi-programs.md":                      wasiProgram,
	"filters/sdk/assemblyscript/README.md":       assemblyScriptSDK,
	"filters/sdk/c/README.md":                    cAndZig,
	"filters/sdk/go/README.md":                   goSDK,
	"filters/sdk/javascript/README.md":           javaScriptSDK,
	"filters/sdk/rust/README.md":                 rustSDK,
	"filters/templates/assemblyscript/README.md": newProjectWithATest,
	"filters/templates/c/README.md":              newProjectWithATest,
	"filters/templates/go/README.md":             newProjectWithATest,
	"filters/templates/javascript/README.md":     newProjectWithATest,
	"filters/templates/python/README.md":         newPythonProject,
	"filters/templates/rust/README.md":           newProject,

	"examples/access-log/README.md":             accessLog,
	"examples/embed/README.md":                  embed,
	"examples/fan-out/README.md":                fanOut,
	"examples/java/README.md":                   javaLogs,
	"examples/kafka-to-elasticsearch/README.md": kafkaToElasticsearch,
	"examples/kubernetes/README.md":             kubernetes,
	"examples/nginx/README.md":                  nginx,
	"examples/python/README.md":                 python,
	"examples/requests/README.md":               requests,
	"examples/tail-to-hbase/README.md":          tailToHBase,
	"examples/tail-to-hdfs/README.md":           tailToHDFS,
	"examples/tail-to-kafka/README.md":          tailToKafka,
	"examples/tiers/README.md":                  tiers,
}

// commands returns the blocks that must be run. A language that is not listed here counts as commands.
func commands(page string) []block {
	return slices.DeleteFunc(parse(page), func(b block) bool {
		return b.notRun || slices.Contains([]string{"", "c", "go", "js", "json", "properties", "python", "rust", "toml", "ts", "zig"}, b.language)
	})
}

func TestWhichBlocksAreCommands(t *testing.T) {
	const page = "```sh\na\n```\n1. Then:\n\n   ```bash\n   b\n   ```\n```toml\nc\n```\n<!-- not run: why -->\n```sh\nd\n```\n```console\ne\n```\n"
	want := []block{{language: "sh", text: "a\n"}, {language: "bash", text: "   b\n"}, {language: "console", text: "e\n"}}
	if got := commands(page); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestEveryCommandInTheDocs(t *testing.T) {
	clone := copyTree(t)
	pages := files(t, "*.md")
	for page := range walks {
		if !slices.Contains(pages, page) {
			t.Errorf("walks names %s, which is not a page", page)
		}
	}
	for _, page := range pages {
		walk := walks[page]
		left := commands(read(t, page))
		if walk == nil && len(left) == 0 {
			continue
		}
		t.Run(page, func(t *testing.T) {
			r := &reader{Shell: binary.In(t, nil), t: t, page: page, clone: clone, left: left}
			if walk != nil {
				walk(r)
			}
			for _, b := range r.left {
				t.Errorf("no test runs this; add it to walks, or put <!-- not run: the reason --> above it:\n%s", b.text)
			}
		})
	}
}
