package manual

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

const logstashPage = "docs/logstash.md"

// mapping matches a row of the page's tables that has a piece of config in its second column.
var mapping = regexp.MustCompile("(?m)^\\| (.+?) \\| `+((?:\\{|when =|multiline =) .+?)`+ \\|")

func TestEveryMappingFromLogstashDoesItsJob(t *testing.T) {
	var caseKeys map[string]string
	if _, err := toml.DecodeFile("testdata/logstash.toml", &caseKeys); err != nil {
		t.Fatal(err)
	}
	var config, cases strings.Builder
	config.WriteString("channels.c.type = 'memory'\nsinks.out = { type = 'null', channel = 'c' }\n")
	for i, row := range mapping.FindAllStringSubmatch(read(t, logstashPage), -1) {
		title := strings.ReplaceAll(row[1], "`", "")
		if caseKeys[title] == "" {
			t.Fatalf("testdata/logstash.toml has no case for %s", title)
		}
		source := fmt.Sprint("row", i)
		config.WriteString(sourceWith(source, row[2]))
		fmt.Fprintf(&cases, "[[case]]\nname = %q\nsource = %q\nenv.HASH_KEY = 'test'\n%s\n", title, source, caseKeys[title])
		delete(caseKeys, title)
	}
	for title := range caseKeys {
		t.Errorf("the page has no row for %s", title)
	}
	s := binary.In(t, map[string]string{"agent.toml": config.String(), "cases.toml": cases.String(), "teams.csv": "app,team\nshop,web\n"})
	writePlaces(t, filepath.Join(s.Dir, "places.mmdb"))
	s.Run(t, 0, "test", "agent.toml")
}

// sourceWith returns a source that uses a piece of config. With a condition, it drops the events for which that holds.
func sourceWith(name, piece string) string {
	source := fmt.Sprintf("sources.%[1]s = { type = 'taildir', paths = '%[1]s.log', channels = 'c', ", name)
	interceptor := piece
	switch {
	case strings.HasPrefix(piece, "multiline"):
		return source + piece + " }\n"
	case strings.HasPrefix(piece, "when"):
		interceptor = "{ type = 'edit', steps = [{ drop = true }], " + piece + " }"
	case !strings.HasPrefix(piece, "{ type"):
		interceptor = "{ type = 'edit', steps = [" + piece + "] }"
	}
	return source + fmt.Sprintf("interceptors = '%[1]s' }\ninterceptors.%[1]s = %[2]s\n", name, interceptor)
}
