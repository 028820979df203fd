package e2e

import (
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const dir = "Мои документы/café 日本 [v2] 100%/"
	request := accesslog.Nth(1)
	request.Path = "/crème/brûlée"
	for name, save := range map[string]func(string) string{
		"clean":       func(text string) string { return text },
		"on Windows":  func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		"empty lines": func(text string) string { return "\n" + strings.ReplaceAll(text, "\n", "\n\n") },
		"no last LF":  func(text string) string { return strings.TrimSuffix(text, "\n") },
	} {
		t.Run(name, func(t *testing.T) {
			s := binary.In(t, map[string]string{
				dir + "agent.toml": save(`sources."accès" = { type = "taildir", paths = "mes journaux/*.log", interceptors = "parse", channels = "c" }
					interceptors.parse = { type = "wasm", module = "filter.wasm" } # 注释
					channels.c.type = "file"
					sinks.out = { type = "file", channel = "c", path = "résultats" }` + "\n"),
				dir + "mes journaux/été 日志.log": save(strings.Repeat(request.Line()+"\n", 2)),
				dir + "cases/Les cas.TOML":      save("[[case]]\nin = ['" + request.Line() + "']\nout = ['" + request.JSON() + "']\n"),
			})
			s.Append(t, dir+"filter.wasm", s.Read(t, binary.Checkout("cmd/sluice/internal/demo/parse.wasm")))
			binary.WantText(t, s.Run(t, 0, "check", dir+"agent.toml").Stdout(), "exactly once")
			binary.WantText(t, s.Run(t, 0, "filter", "test", dir).Stdout(), "1 case passed")
			s.Run(t, 0, "run", dir+"agent.toml", "--drain")
			binary.SameLines(t, "the output", s.Finished(t, dir+"résultats"), []string{request.JSON(), request.JSON()})
		})
	}
}
