package top

import (
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/top/live"
	"github.com/sluice-stream/sluice/pipeline"
)

func TestTableFitsEveryWidth(t *testing.T) {
	nodes := []*live.Node{
		{Kind: pipeline.KindSource, Name: strings.Repeat("long", 32), Type: "taildir", State: "held back", Out: 12345, Lag: "1.2 GiB"},
		{Kind: pipeline.KindChannel, Name: "日本語のキュー", Type: "file", State: "stuck", Fill: new(1.0)},
	}
	for width := 28; width < 260; width++ {
		lines := table(nodes, width)
		for _, l := range lines {
			if got := runewidth.StringWidth(l); got > width || got != runewidth.StringWidth(lines[0]) {
				t.Fatalf("at %d a line is %d wide:\n%s", width, got, strings.Join(lines, "\n"))
			}
		}
		if !strings.Contains(lines[1], "held back") || !strings.Contains(lines[1], "12.3k") || width > 230 && strings.Contains(lines[1], "…") {
			t.Fatalf("at %d too much is left out: %s", width, lines[1])
		}
	}
}

func FuzzWrap(f *testing.F) {
	f.Add("dial tcp 127.0.0.1:9200: connection refused", 12)
	f.Add("接続が拒否されました \x1b[2J\xff\u202e", 5)
	f.Add("  a", -1)
	f.Fuzz(func(t *testing.T, text string, width int) {
		lines := wrap(text, width, len(text)*10+2)
		squeeze := func(s string) string { return strings.ReplaceAll(s, " ", "") }
		if got := strings.Join(lines, ""); squeeze(got) != squeeze(cli.Printable(text)) {
			t.Fatalf("%q became %q", text, lines)
		}
		for _, l := range lines {
			if width >= 2 && runewidth.StringWidth(l) > width {
				t.Fatalf("%q is wider than %d", l, width)
			}
		}
	})
}

func TestEveryPartOfAViewIsPrintedAsText(t *testing.T) {
	const unruly = "\x1b[2J\a\r\n\u009b\u202e"
	view := live.View{Verdict: unruly, Findings: []live.Finding{{Text: unruly, Cause: unruly}},
		Nodes: []*live.Node{{Name: unruly, Type: unruly, Channels: []string{unruly}}}}
	for _, l := range render(view, 200) {
		if strings.ContainsAny(l.text, "\x1b\a\r\n\u009b\u202e") {
			t.Errorf("a line is %q", l.text)
		}
	}
}
