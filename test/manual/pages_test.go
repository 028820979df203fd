package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func read(t *testing.T, file string) string { return binary.Shell{}.Read(t, binary.Checkout(file)) }

// notOurs names the folders that hold no pages: what tools and the README's steps write, and the tests' data.
var notOurs = []string{".git", "dist", "first", "mine", "node_modules", "target", "testdata"}

// files returns the project's files that match a pattern, by their last element.
func files(t *testing.T, pattern string) (found []string) {
	err := fs.WalkDir(os.DirFS(binary.Checkout(".")), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains(notOurs, entry.Name()) {
			return fs.SkipDir
		}
		if ok, _ := path.Match(pattern, path.Base(file)); ok {
			found = append(found, file)
		}
		return err
	})
	if err != nil || len(found) == 0 {
		t.Fatalf("found no %s: %v", pattern, err)
	}
	return found
}

// block is a fenced block of a page.
type block struct {
	language, text string
	// notRun is set by a comment on the line above: <!-- not run: the reason -->
	notRun bool
}

var fence = regexp.MustCompile("(?ms)^( *<!-- not run: [^\n]+ -->\n)? *```(\\w*)\n(.*?)^ *```$")

func parse(page string) (found []block) {
	for _, match := range fence.FindAllStringSubmatch(page, -1) {
		found = append(found, block{language: match[2], text: match[3], notRun: match[1] != ""})
	}
	return found
}

// blocks returns the text of a page's code blocks in one language.
func blocks(t *testing.T, page, language string) (texts []string) {
	for _, b := range parse(read(t, page)) {
		if b.language == language {
			texts = append(texts, b.text)
		}
	}
	return texts
}

// withParser returns a shell that has the access-log filter under each name that the docs give a module.
func withParser(t *testing.T, files map[string]string) binary.Shell {
	s := binary.In(t, files)
	for _, name := range []string{"parse.wasm", "route.wasm", "repair.wasm", "mine/filter.wasm", "etl/filter.wasm"} {
		s.Append(t, name, read(t, "cmd/sluice/internal/demo/parse.wasm"))
	}
	return s
}
