package syslog

import (
	"context"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sluice-stream/sluice/connectors/internal/listen"
	"github.com/sluice-stream/sluice/pipeline"
)

// framesOf returns the text of each frame, after a "!" if it has a fault.
func framesOf(r io.Reader, limit int) (frames []string) {
	held := listen.NewBuffers(context.Background(), pipeline.NewEnv("in", slog.Default()), 1<<20, maxHeld(limit)).NewUnfinished()
	_ = newFramer(r, limit, held).each(func(f frame) {
		held.Sent()
		if f.fault != "" {
			frames = append(frames, "!"+string(f.text))
		} else {
			frames = append(frames, string(f.text))
		}
	})
	return frames
}

var streams = []struct {
	name, stream string
	want         []string
}{
	{"lines", "<1>a\n<1>b\r\n\n\r\n<1>c", []string{"<1>a", "<1>b", "<1>c"}},
	{"NULs", "<1>a\x00<1>b\x00\x00<1>c", []string{"<1>a", "<1>b", "<1>c"}},
	{"NULs and no priority", "a\x00b\x00", []string{"a", "b"}},
	{"a long message before a NUL", "<1>3456789x\x00<1>b\x00", []string{"!<1>3456789", "<1>b"}},
	{"lengths", "6 <1>a\nb4 <1>c", []string{"<1>a\nb", "<1>c"}},
	{"both", "4 <1>a\n<1>b\n4 <1>c", []string{"<1>a", "<1>b", "<1>c"}},
	{"a line that starts with a number", "404 lost\n12\n7 ", []string{"404 lost", "12", "7 "}},
	{"no priority after a later length", "4 <1>a3 a\nb", []string{"<1>a", "a\nb"}},
	{"at the limit", "0123456789\r\n10 <1>3456789", []string{"0123456789", "<1>3456789"}},
	{"a long line", "0123456789x\nnext\n", []string{"!0123456789", "next"}},
	{"a line longer than the buffer", strings.Repeat("x", 3*readSize) + "\nnext\n", []string{"!xxxxxxxxxx", "next"}},
	{"a long frame", "13 <1>3456789\n\nx4 <1>b", []string{"!<1>3456789", "<1>b"}},
	{"a length that is never met", "999999999999999999 <1>a", []string{"!<1>a"}},
}

func TestFramesDoNotDependOnHowTheStreamArrives(t *testing.T) {
	for _, c := range streams {
		for _, r := range []io.Reader{strings.NewReader(c.stream), iotest.OneByteReader(strings.NewReader(c.stream))} {
			if got := framesOf(r, 10); !slices.Equal(got, c.want) {
				t.Errorf("%s: got %q, want %q", c.name, got, c.want)
			}
		}
	}
}

func TestTheOtherTrailerIsPartOfAMessageUnlessAPriorityFollows(t *testing.T) {
	for _, c := range []struct{ writes, want []string }{
		{[]string{"<1>a\n b\x00", "<1>c\n", " d\x00"}, []string{"<1>a\n b", "<1>c\n d"}},
		{[]string{"<1>a\x00b\n", "<1>c\x00d\n"}, []string{"<1>a\x00b", "<1>c\x00d"}},
		{[]string{"<1>a\n", "b\x00", "<1>c\nd\x00"}, []string{"<1>a", "b", "<1>c\nd"}},
		{[]string{"<1>a\x00<2>b\n<3>c\n", "d\n"}, []string{"<1>a", "<2>b", "<3>c", "d"}},
	} {
		var reads []io.Reader
		for _, text := range c.writes {
			reads = append(reads, strings.NewReader(text))
		}
		reads = append(reads, iotest.ErrReader(os.ErrClosed)) // so that a message that still waits has a fault
		if got := framesOf(io.MultiReader(reads...), 100); !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q", c.writes, got)
		}
	}
}

func TestFramesLargerThanTheBuffer(t *testing.T) {
	text := "<1>" + strings.Repeat("x", 99_997)
	if got := framesOf(strings.NewReader(text+"\r\n100000 "+text), len(text)); !slices.Equal(got, []string{text, text}) {
		t.Errorf("got %d frames: %.20q", len(got), got)
	}
}

func TestALineThatIsCutOffHasAFault(t *testing.T) {
	r := io.MultiReader(strings.NewReader("<1>a\n<1>b"), iotest.ErrReader(os.ErrDeadlineExceeded))
	if got := framesOf(r, 10); !slices.Equal(got, []string{"<1>a", "!<1>b"}) {
		t.Errorf("got %q", got)
	}
}

func FuzzFrames(f *testing.F) {
	for _, c := range streams {
		f.Add(c.stream[:min(len(c.stream), 100)])
	}
	f.Fuzz(func(t *testing.T, stream string) {
		hasBothTrailers := strings.Contains(stream, "\n") && strings.Contains(stream, "\x00")
		whole := framesOf(strings.NewReader(stream), 10)
		if split := framesOf(iotest.OneByteReader(strings.NewReader(stream)), 10); !slices.Equal(whole, split) && !hasBothTrailers {
			t.Fatalf("%q at once, but %q byte by byte", whole, split)
		}
		for _, text := range whole {
			text = strings.TrimPrefix(text, "!")
			if len(text) > 10 || !strings.Contains(stream, text) {
				t.Fatalf("frame %q", text)
			}
		}
	})
}
