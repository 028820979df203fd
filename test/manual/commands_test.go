package manual

import (
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

var (
	mention = regexp.MustCompile("(?m)(?:^|[`|$] ?)sluice ((?:[a-z]+ )?[a-z]+)\\b([^`|#\n]*)")
	option  = regexp.MustCompile(` (--[a-z][a-z-]*)`)
)

func TestEveryCommandAndFlagInTheDocsExists(t *testing.T) {
	s := binary.In(t, nil)
	helps := map[string]string{}
	for _, page := range files(t, "*.md") {
		for _, match := range mention.FindAllStringSubmatch(read(t, page), -1) {
			words := strings.Fields(match[1])
			if !strings.Contains(" filter dlq state channel ", " "+words[0]+" ") {
				words = words[:1]
			}
			name := strings.Join(words, " ")
			if helps[name] == "" {
				helps[name] = s.Run(t, 0, append([]string{"help"}, words...)...).Stdout()
			}
			if !strings.Contains(helps[name], "Usage:\n  sluice "+name) {
				t.Errorf("%s: there is no sluice %s", page, name)
			}
			for _, flag := range option.FindAllStringSubmatch(match[2], -1) {
				if !strings.Contains(helps[name], flag[1]) {
					t.Errorf("%s: sluice %s has no %s", page, name, flag[1])
				}
			}
		}
	}
	if len(helps) < 20 {
		t.Errorf("the docs name only %d commands", len(helps))
	}
}
