package lines

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

func text(t testing.TB, limit int, encoding string, rule *Multiline) Text {
	c := Text{Config: Config{pipeline.Bytes(limit)}, Multiline: rule}
	if encoding != "" {
		if err := c.Encoding.UnmarshalText([]byte(encoding)); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

// read splits input from an offset. It also returns each offset that it offered to resume from.
func read(c Text, input string, from int64, blockSize int) (o outcome, resumes []int64) {
	s := c.NewSplitter(from)
	b := pipeline.NewBatch()
	s.Added = func(_ pipeline.Event, offset int64) { o.offsets = append(o.offsets, offset) }
	for block := range slices.Chunk([]byte(input[from:]), blockSize) {
		s.Split(b, block, unlimited)
		resumes = append(resumes, s.Offset())
	}
	s.Finish(b)
	o.collect(b)
	return o, slices.Compact(resumes)
}

func TestDecodingAndJoining(t *testing.T) {
	indented := &Multiline{Continuation: mustCompile(`^\s`)}
	dated := &Multiline{Start: mustCompile(`^\d`)}
	for name, c := range map[string]struct {
		text           Text
		input          string
		bodies, failed []string
		offsets        []int64
		reason         string
	}{
		"undeclared": {text(t, 9, "", nil), "\xff\n", []string{"\xff"}, nil, []int64{0}, ""},
		"UTF-8": {text(t, 9, "utf-8", nil), bom + "\ufffd\n\xff\n",
			[]string{"\ufffd"}, []string{"\xff"}, []int64{0, 7}, "offset 7 is not valid utf-8"},
		"U+FFFD in UTF-16": {text(t, 9, "UTF-16LE", nil), "\xfd\xff\n\x00\xfd\xff\x00\xd8\n\x00",
			[]string{"\ufffd"}, []string{"\xfd\xff\x00\xd8"}, []int64{0, 4}, "offset 4 is not valid"},
		"U+FFFD in GB18030": {text(t, 9, "GB18030", nil), "\x84\x31\xa4\x37\n\x81\n",
			[]string{"\ufffd"}, []string{"\x81"}, []int64{0, 5}, "offset 5 is not valid"},
		"a gap in windows-1252": {text(t, 9, "windows-1252", nil), "\x80\n\x81\n",
			[]string{"€"}, []string{"\x81"}, []int64{0, 2}, "offset 2 is not valid"},
		"GBK": {text(t, 9, "GBK", nil), "\xd6\xd0\r\nbad\x81\n\xce\xc4",
			[]string{"中", "文"}, []string{"bad\x81"}, []int64{0, 4, 9}, "offset 4 is not valid GBK"},
		"Latin-1": {text(t, 5, "Latin-1", nil), "caf\xe9\n\xe9\xe9\xe9\n",
			[]string{"café"}, []string{"\xe9\xe9\xe9"}, []int64{0, 5}, "has 6 bytes as UTF-8"},
		// The bytes of an LF also occur across the two characters of the second line.
		"UTF-16LE": {text(t, 6, "UTF-16LE", nil), "\xff\xfea\x00\r\x00\n\x00\n\x00\x05\x0a\x00\x4e\n\x00b\x00c",
			[]string{"a", "\u0a05\u4e00"}, []string{"b\x00c"}, []int64{0, 10, 16}, "not valid"},
		"UTF-16BE": {text(t, 6, "utf-16be", nil), "\x00a\x00\r\x00\n\x4e\x00\x0a\x05\x00\n",
			[]string{"a", "\u4e00\u0a05"}, nil, []int64{0, 6}, ""},
		"the other byte order": {text(t, 20, "UTF-16LE", nil), "\xfe\xff\x00a\x00\n",
			nil, []string{"\xfe\xff\x00a\x00\n"}, []int64{0}, "not valid"},
		"start": {text(t, 20, "", dated), "stray\n1 a\r\nb\r\n\r\n c\r\n2 d\n3 e\nf",
			[]string{"stray", "1 a\nb\n c", "2 d", "3 e\nf"}, nil, []int64{0, 6, 20, 24}, ""},
		"continuation": {text(t, 7, "", indented), "a\n b\n\tc\nd\n", []string{"a\n b\n\tc", "d"}, nil, []int64{0, 8}, ""},
		"too many lines": {text(t, 4, "", indented), "a\n b\n c\n d\ne\n f\n",
			[]string{"e\n f"}, []string{"a\n b", " c", " d"}, []int64{0, 5, 8, 11}, "more than 4 bytes"},
		"bad lines in traces": {text(t, 9, "GBK", indented), "a\n \x81\n b\nc\x81\n d\n",
			[]string{"a\n b", " d"}, []string{" \x81", "c\x81"}, []int64{2, 0, 8, 11}, "not valid"},
	} {
		for blockSize := 1; blockSize <= len(c.input); blockSize++ {
			got, _ := read(c.text, c.input, 0, blockSize)
			if !slices.Equal(got.bodies, c.bodies) || !slices.Equal(got.failed, c.failed) ||
				!slices.Equal(got.offsets, c.offsets) || !strings.Contains(strings.Join(got.reasons, ""), c.reason) {
				t.Errorf("%s in blocks of %d gave %#v", name, blockSize, got)
				break
			}
		}
	}
}

func TestOffsetStaysAtAnUnsentTrace(t *testing.T) {
	s := text(t, 20, "", &Multiline{Start: mustCompile(`^\d`)}).NewSplitter(0)
	b := pipeline.NewBatch()
	s.Split(b, []byte("1 a\n2 b\n c\n3"), unlimited)
	if s.Offset() != 4 || b.Len() != 1 {
		t.Errorf("Offset = %d with %d events, want 4 with 1", s.Offset(), b.Len())
	}
	s.flush(b, &s.joined)
	if s.Offset() != 11 || string(b.At(1).Body()) != "2 b\n c" {
		t.Errorf("Offset = %d after %q, want 11", s.Offset(), b.At(1).Body())
	}
}

func TestEncodingsThatAreRefused(t *testing.T) {
	for name, want := range map[string]string{"UTF-16": "UTF-16LE", "auto": "not a supported", "UTF-32": "not a supported"} {
		if err := new(Encoding).UnmarshalText([]byte(name)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

// FuzzText checks that neither the size of the blocks nor a restart changes the events.
func FuzzText(f *testing.F) {
	f.Add("\xff\xfea\x00\r\x00\n\x00 \x00b\x00\n\x00c", uint8(2), uint8(9), uint8(2), true)
	f.Add("a\r\n \xd6\xd0\n\x81\nb\n c\n", uint8(1), uint8(9), uint8(0), true)
	f.Fuzz(func(t *testing.T, input string, encoding, limit, blockSize uint8, join bool) {
		c := text(t, int(limit)+1, []string{"", "GBK", "UTF-16LE", "UTF-16BE", "UTF-8"}[encoding%5], nil)
		if join {
			c.Multiline = &Multiline{Continuation: mustCompile(`^ `)}
		}
		want, _ := read(c, input, 0, len(input)+1)
		got, resumes := read(c, input, 0, int(blockSize)+1)
		if !slices.Equal(got.bodies, want.bodies) || !slices.Equal(got.failed, want.failed) || !slices.Equal(got.offsets, want.offsets) {
			t.Fatalf("got  %#v\nwant %#v", got, want)
		}
		for _, from := range resumes[:min(len(resumes), 20)] {
			rest, _ := read(c, input, from, len(input)+1)
			if tail := slices.DeleteFunc(slices.Clone(want.offsets), func(o int64) bool { return o < from }); !slices.Equal(rest.offsets, tail) {
				t.Fatalf("from %d the events are at %d, want %d", from, rest.offsets, tail)
			}
		}
	})
}

func TestKeep(t *testing.T) {
	const input = bom + "a\r\n\r\n\nb\n"
	for keep, want := range map[string][]string{"empty_lines": {"a", "", "", "b"}, "cr": {"a\r", "\r", "b"}, "bom": {bom + "a", "b"}} {
		c := text(t, 9, "", nil)
		c.Keep = []string{keep}
		for blockSize := 1; blockSize <= len(input); blockSize++ {
			if got, _ := read(c, input, 0, blockSize); !slices.Equal(got.bodies, want) {
				t.Errorf("keeping %s in blocks of %d gave %q", keep, blockSize, got.bodies)
			}
		}
	}
}
