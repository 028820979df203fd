package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/binary"
)

func read(t *testing.T, file string) string { return binary.Shell{}.Read(t, binary.Checkout(file)) }

// files returns the project's files that match a pattern, by their last element.
func files(t *testing.T, pattern string) (found []string) {
	err := fs.WalkDir(os.DirFS(binary.Checkout(".")), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && slices.Contains([]string{".git", "dist", "node_modules", "target", "testdata"}, entry.Name()) {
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

// blocks returns the text of a page's code blocks in one language.
func blocks(t *testing.T, page, language string) (texts []string) {
	for _, match := range regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```").FindAllStringSubmatch(read(t, page), -1) {
		if match[1] == language {
			texts = append(texts, match[2])
		}
	}
	return texts
}

// withParser returns a shell that has the access-log filter under each name that the docs give a module.
func withParser(t *testing.T, files map[string]string) binary.Shell {
	s := binary.In(t, files)
	for _, name := range []string{"parse.wasm", "route.wasm", "repair.wasm", "mine/filter.wasm"} {
		s.Append(t, name, read(t, "cmd/sluice/internal/demo/parse.wasm"))
	}
	return s
}

func wantText(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("no %q in:\n%s", part, text)
	}
}
