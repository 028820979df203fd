package lines

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

// resume splits the rest of a file, and returns the bodies of the whole events and of the cut ones.
func resume(c Text, input string, from int64, state State, blockSize int) (whole, cut []string, s *Splitter) {
	s = c.Resume(from, nil, state)
	b := pipeline.NewBatch()
	for block := range slices.Chunk([]byte(input[from:]), blockSize) {
		s.Split(b, block, unlimited)
	}
	s.Finish(b)
	for e := range b.All() {
		if e.Header("dead_letter.cut") != nil {
			cut = append(cut, string(e.Body()))
		} else {
			whole = append(whole, string(e.Body()))
		}
	}
	return whole, cut, s
}

func TestLinesThatEndInCR(t *testing.T) {
	for encoding, input := range map[string]string{
		"":         bom + "a\r\rb\rc",
		"UTF-16LE": "a\x00\r\x00b\x00\r\x00c\x00\r\x00",
		"UTF-16BE": "\x00a\x00\r\x00b\x00\r\x00c",
	} {
		for blockSize := 1; blockSize <= len(input); blockSize++ {
			if got, _, _ := resume(text(t, 9, encoding, nil), input, 0, State{}, blockSize); !slices.Equal(got, []string{"a", "b", "c"}) {
				t.Errorf("%q in blocks of %d gave %q", input, blockSize, got)
			}
		}
	}
}

func TestCRWithinALineStays(t *testing.T) {
	for input, want := range map[string][]string{"a\rb\nc\n": {"a\rb", "c"}, "a\r\nb\rc": {"a", "b\rc"}} {
		if got, _, _ := resume(text(t, 9, "", nil), input, 0, State{}, 100); !slices.Equal(got, want) {
			t.Errorf("%q gave %q", input, got)
		}
	}
}

func TestEveryPartOfALargeEventIsCut(t *testing.T) {
	c := text(t, 4, "", &Multiline{Continuation: mustCompile(`^ `)})
	for input, want := range map[string][]string{
		"a\n b\n c\n d\nz\n":   {"a\n b", " c", " d"},
		"a\n long line\n d\nz": {"a", " lon", " d"},
		"long line\n d\nz":     {"long", " d"},
	} {
		whole, cut, s := resume(c, input, 0, State{}, 3)
		if !slices.Equal(whole, []string{"z"}) || !slices.Equal(cut, want) || !s.State().Cut {
			t.Errorf("%q gave %q, and cut %q", input, whole, cut)
		}
		whole, cut, _ = resume(c, input, int64(strings.Index(input, " d")), s.State(), 3)
		if !slices.Equal(whole, []string{"z"}) || !slices.Equal(cut, []string{" d"}) {
			t.Errorf("the last part of %q gave %q, and cut %q", input, whole, cut)
		}
	}
}

func FuzzCR(f *testing.F) {
	f.Add("a\r\rbc\rd", uint8(0))
	f.Fuzz(func(t *testing.T, input string, blockSize uint8) {
		input = "first\r" + strings.ReplaceAll(input, "\n", "\r") + "last"
		want := strings.FieldsFunc(input, func(r rune) bool { return r == '\r' })
		if got, _, _ := resume(text(t, len(input), "", nil), input, 0, State{}, int(blockSize)+1); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
