package corpus

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var text = New(3, func(n int) string { return []string{"a", "bb", "cc"}[n] })

func TestWriteFileRepeatsTheLines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	if err := text.WriteFile(path, 7); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(path); string(got) != "a\nbb\ncc\na\nbb\ncc\na\n" || string(text.Line(4)) != "bb" {
		t.Errorf("the file holds %q, and line 4 is %q", got, text.Line(4))
	}
}

func TestOnlyOrderMayDiffer(t *testing.T) {
	for lines, want := range map[string]error{
		"a bb cc a":   nil,
		"cc a a bb":   nil,
		"a bb cc":     ErrWrong,
		"a bb cc a a": ErrWrong,
		"a bb bb a":   ErrWrong,
		"a bc cb a":   ErrWrong,
	} {
		var got Digest
		if err := got.AddAll(strings.NewReader(strings.ReplaceAll(lines, " ", "\n"))); err != nil {
			t.Fatal(err)
		}
		if err := got.Check(text.Digest(4)); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", lines, err, want)
		}
	}
}
