package filter

import (
	"os"
	"path/filepath"
	"testing"
)

func configFile(t *testing.T, text string) string {
	t.Helper()
	file := filepath.Join(folder(t, ""), "agent.toml")
	if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return file
}

const chainConfig = `
[sources.app]
type = "http"
token = "${A_SECRET_THAT_IS_NOT_SET}"
interceptors = ["quiet", "level", "took"]

[interceptors]
quiet = { type = "regex_filter", pattern = "DEBUG", action = "drop" }
level = { type = "grok", patterns = '^%{LOGLEVEL:level}' }
took = { type = "grok", patterns = '%{WORD:job} took %{INT:ms:int}', output = "json", when = { level = "INFO" } }
web = { type = "wasm", module = "filter.wasm" }
broken = { type = "grok", patterns = '%{NOPE}' }
`

func TestRunTriesOneInterceptorOfAConfig(t *testing.T) {
	file := configFile(t, chainConfig)
	sluice("WARN x\n", "run", file, "level", "--json").expect(t, 0, `{"headers":{"level":"WARN"},"body":"WARN x"}`+"\n", "")
	sluice(logLine, "run", file, "web").expect(t, 0, logJSON+"\n", "")
}

func TestRunTriesASourcesChainAndNamesTheLineAndTheStepThatFailed(t *testing.T) {
	file := configFile(t, chainConfig)
	for _, args := range [][]string{{"run", file, "app"}, {"run", file}} {
		sluice("DEBUG x\nINFO save took 5\nWARN y\nINFO load took long\n", args...).expect(t, 1, `{"job":"save","ms":5}`+"\nWARN y\n",
			"line 4 failed in interceptor took: no grok pattern matches; pattern 1 gets to offset 15")
	}
}

func TestRunNeedsNoSourceInAConfig(t *testing.T) {
	file := configFile(t, "[interceptors.n]\ntype = 'grok'\npatterns = '%{INT:n:int}'\noutput = 'json'")
	sluice("7\n", "run", file).expect(t, 0, `{"n":7}`+"\n", "")
}

func TestRunExplainsAMistakeInTheCallOrTheConfig(t *testing.T) {
	file := configFile(t, chainConfig)
	sluice("", "run", file, "levels").expect(t, 2, "", `did you mean "level"?`)
	sluice("", "run", file, "broken").expect(t, 2, "", `unknown pattern "NOPE"`)
	sluice("", "run", file, "web", "--param", "a=b").expect(t, 2, "", "put the keys in its table")
	sluice("", "run", module, "app.log").expect(t, 2, "", "give the lines on stdin")
	sluice("", "run", configFile(t, "")).expect(t, 2, "", "no interceptors")
	sluice("", "run", configFile(t, "sources.a.interceptors = ['y']\ninterceptors.x.type = 'grok'")).expect(t, 2, "", `no interceptor "y"`)
}

func TestRunSaysThatItDoesNotJoinLinesAndHowToTryAJoinedEvent(t *testing.T) {
	file := configFile(t, "sources.app = { format = 'container', multiline.preset = 'java', interceptors = 'all' }\n"+
		"interceptors.all = { type = 'grok', patterns = '%{GREEDYDATA:m}', output = 'json' }")
	sluice("a\n", "run", file, "app").expect(t, 0, `{"m":"a"}`+"\n", `does not apply the format and multiline of source "app"`)
	sluice(`{"body":"a\nb"}`, "run", file, "app", "--from-json").expect(t, 0, `{"m":"a\nb"}`+"\n", "")
}
