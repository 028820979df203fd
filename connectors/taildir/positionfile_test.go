package taildir

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
)

const twoPositions = `[{"inode":-7,"pos":12,"file":"/logs/a\u003db.log"},{"inode":8,"pos":0,"file":"/日志/b.log"}]`

var parsedPositions = []position{{-7, 12, "/logs/a=b.log"}, {8, 0, "/日志/b.log"}}

func TestPositionFileAsAnEditorSavesIt(t *testing.T) {
	edited := "\uFEFF\r\n" + strings.ReplaceAll(twoPositions, ",", ",\r\n  ") + "\r\n"
	if got, err := parsePositions([]byte(edited)); err != nil || !slices.Equal(got, parsedPositions) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestPositionFileCutAnywhereGivesItsWholeEntries(t *testing.T) {
	for n := range len(twoPositions) {
		for _, zeros := range []string{"", "\x00\x00"} {
			got, err := parsePositions([]byte(twoPositions[:n] + zeros))
			if want := parsedPositions[:strings.Count(twoPositions[:n], "}")]; !errors.Is(err, io.ErrUnexpectedEOF) || !slices.Equal(got, want) {
				t.Errorf("%q gave %v, %v", twoPositions[:n]+zeros, got, err)
			}
		}
	}
}

func TestBadPositionFiles(t *testing.T) {
	f := files{t, t.TempDir()}
	expect := func(want string) {
		t.Helper()
		if _, err := readPositionFile(f.path("p")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for content, want := range map[string]string{
		`{"inode":1}`:                       `does not start with "["`,
		"[agent]":                           "invalid character",
		`[{"inode":1,"file":"/a"}]`:         "entry 1 needs",
		`[{"inode":1,"pos":-5,"file":"a"}]`: "entry 1 needs",
		`[{"inode":1,"pos":"x"}]`:           "not a position file",
		"[]\n[]":                            `more follows the "]"`,
	} {
		f.overwrite("p", content)
		expect(want)
	}
	f.must(os.Truncate(f.path("p"), maxPositionFile+1))
	expect("larger than 64 MiB")
}

func FuzzParsePositions(f *testing.F) {
	f.Add([]byte(twoPositions))
	f.Fuzz(func(t *testing.T, data []byte) {
		positions, _ := parsePositions(data)
		if again, err := parsePositions(encodePositions(positions)); err != nil || !slices.Equal(again, positions) {
			t.Errorf("%v came back as %v, %v", positions, again, err)
		}
	})
}
