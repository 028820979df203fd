package tomldoc

import (
	"testing"
	"time"
)

func TestText(t *testing.T) {
	table := Table{Path: []string{"interceptors", "r1.i1"}}
	table.Set("type", "")
	table.Set("texts", []string{`\d "a"`, `it's \d`, "${HOME}\x1b\n"})
	table.Set("table", map[string]any{"b.c": Variable("SECRET"), "a": true})
	table.Set("amounts", []any{90 * time.Second, time.Hour, Size(2048), Size(1025), Size(0), 7})
	table.Set("type", "first")
	const want = `[interceptors."r1.i1"]
type = "first"
texts = ['\d "a"', "it's \\d", "$${HOME}\u001B\u000A"]
table = { "b.c" = "${SECRET}", a = true }
amounts = ["90s", "1h", "2KiB", "1025B", "0", 7]
`
	if got := table.Text(); got != want {
		t.Errorf("got\n%s", got)
	}
}
