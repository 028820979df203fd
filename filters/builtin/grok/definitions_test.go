package grok

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// writeFiles returns a directory with these files. Its name would be a glob if it were not taken literally.
func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "[old]")
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestAPatternFileMeansTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "JOB %{QUEUE:queue}%{GAP}(?<state>grün)\n\n  # QUEUE old\nTitle\n\t QUEUE\t \\h{4}\nGAP : \n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		clean, strings.TrimSuffix(clean, "\n"), utf16, "# gr\xfcn\n" + clean,
		"\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
	} {
		dir := writeFiles(t, map[string]string{"jobs": text})
		bt.Check(t, Interceptor, fmt.Sprintf("patterns = '^%%{JOB}$'\npattern_files = '%s/jobs'", dir),
			bt.Case{In: "0a1F: grün", Headers: bt.H{"queue": "0a1F", "state": "grün"}})
	}
}

func TestLaterDefinitionsWinAndBackupsAreLeftOut(t *testing.T) {
	dir := writeFiles(t, map[string]string{"a": "WORD w\nX a\nY a", "b": "X b", "b~": "X backup", ".swp": "INT hidden", "sub/c": "X c"})
	for _, path := range []string{dir, dir + "/", dir + "/*", dir + "/{a,b}"} {
		bt.Check(t, Interceptor, fmt.Sprintf("patterns = '^(?<all>%%{WORD}%%{X}%%{Y}%%{INT})'\ndefinitions.Y = 'y'\npattern_files = '%s'", path),
			bt.Case{In: "wby1", Headers: bt.H{"all": "wby1"}})
	}
}

func TestMistakesInPatternFilesNameTheirPlace(t *testing.T) {
	dir := writeFiles(t, map[string]string{"mine": "UNUSED (\nBAD a[\n", "big": strings.Repeat("#", maxFileBytes+1)})
	for path, want := range map[string]string{
		"mine": "in BAD (" + dir + "/mine:2)", "big": "up to 4 MiB", "none": "does not exist", "*.grok": "does not exist", "[": "syntax error",
	} {
		bt.Refuses(t, Interceptor, fmt.Sprintf("patterns = '%%{BAD}'\npattern_files = '%s/%s'", dir, path), want)
	}
}

func TestAWatchingAgentReloadsWhenAPatternFileChangesOrComes(t *testing.T) {
	dir := writeFiles(t, map[string]string{"patterns/a": "LINE %{WORD:first}"})
	a := agenttest.Start(t, agenttest.Setup{Dir: dir, Watch: true, Components: []pipeline.Definition{Interceptor}, Config: `
		sources.in = { type = "feed", interceptors = "parse", channels = "c" }
		interceptors.parse = { type = "grok", patterns = "%{LINE}", pattern_files = "patterns/*" }
		channels.c.type = "memory"
		sinks.out = { type = "capture", channel = "c" }`})
	sent := 0
	for _, file := range []string{"a", "b"} {
		if err := os.WriteFile(filepath.Join(dir, "patterns", file), []byte("LINE %{WORD:"+file+"}"), 0o666); err != nil {
			t.Fatal(err)
		}
		agenttest.Eventually(t, "the new definition is used", func() bool {
			a.Feed("in", agenttest.Lines("x")...)
			sent++
			return a.Await("out", sent)[sent-1].Headers[file] == "x"
		})
	}
}

func TestAFailureNamesTheSpaceAtTheEndOfADefinition(t *testing.T) {
	dir := writeFiles(t, map[string]string{"mine": "ID [A-F]{3} \n"})
	hint := "the space at the end of the line in ID (" + dir + "/mine:1)"
	for text, line := range map[string]string{"^%{ID:id}: up": "ABC: up", "^%{ID:id} up": "ABC up", "%{ID:id}": "ABC"} {
		bt.Check(t, Interceptor, fmt.Sprintf("patterns = '%s'\npattern_files = '%s'", text, dir), bt.Case{In: line, Fails: hint})
	}
}
