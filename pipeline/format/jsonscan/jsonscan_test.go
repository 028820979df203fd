package jsonscan

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

const everyToken = ` {"a":[-0.5e+10,1E2,0,true,false,null,{},[ ]], "lo\u006Eg" : "é\"\\\/\b\f\n\r\t and \ud83d\ude00 more",` +
	`"b":{"c":"","b":1}}` + "\n"

// compare holds all that the package says of a text against encoding/json.
func compare(t *testing.T, text []byte) {
	valid := json.Valid(text)
	if Valid(text) != valid {
		t.Fatalf("%q: Valid is %t", text, !valid)
	}
	compareFault(t, text)
	compareStream(t, text)
	compareQuote(t, text)
	if !valid {
		return
	}
	want, wantFound := firstRepeat(t, text)
	if got, found := new(RepeatFinder).Find(text); found != wantFound || found && skipString(text, got) != want {
		t.Fatalf("%q: a repeat at %d is %t, want %t and one that ends at %d", text, got, found, wantFound, want)
	}
	switch value := bytes.TrimSpace(text); value[0] {
	case '"':
		compareUnquote(t, value)
	case '{', '[':
		compareMembers(t, value)
	}
}

func compareFault(t *testing.T, text []byte) {
	start := SkipSpace(text, 0)
	end, err := SkipValue(text, start, MaxDepth)
	if c := at(text, start); c == '{' || c == '[' {
		members := Open(text, start, MaxDepth)
		if walked, walkErr := members.End(); walked != end || !errors.Is(walkErr, err) {
			t.Fatalf("%q: the walk gives %d, %v, but the skip %d, %v", text, walked, walkErr, end, err)
		}
	}
	if err == nil {
		return
	}
	syntax, _ := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage)))
	want := int(syntax.Offset) - 1 // it counts the bad byte
	if errors.Is(err, ErrTruncated) {
		want++
	}
	if end != want {
		t.Fatalf("%q: %v at %d, want %d", text, err, end, want)
	}
}

func compareMembers(t *testing.T, text []byte) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	nextToken(t, decoder)
	members := Open(text, 0, MaxDepth)
	for members.Next() {
		if text[0] == '{' {
			name := nextToken(t, decoder).(string)
			compareUnquote(t, members.Name())
			if utf8.Valid(members.Name()) && !members.NameIs(name) || members.NameIs(name+"x") {
				t.Fatalf("%q: NameIs is wrong about %q", text, name)
			}
		}
		var want json.RawMessage
		if err := decoder.Decode(&want); err != nil || !bytes.Equal(members.Value(), want) {
			t.Fatalf("%q: got the member %q, want %q, %v", text, members.Value(), want, err)
		}
		if members.ValueSpan.End != int(decoder.InputOffset()) {
			t.Fatalf("%q: a member ends at %d, want %d", text, members.ValueSpan.End, decoder.InputOffset())
		}
		if want[0] == '"' {
			compareUnquote(t, want)
		}
	}
	if decoder.More() {
		t.Fatalf("%q: members are missing", text)
	}
}

func compareUnquote(t *testing.T, quoted []byte) {
	var want string
	if err := json.Unmarshal(quoted, &want); err != nil {
		t.Fatal(err)
	}
	got, exact := AppendUnquote([]byte("x"), quoted)
	if string(got) != "x"+want || !exact && !strings.Contains(want, "\ufffd") {
		t.Fatalf("%q: got %q, %t, want %q", quoted, got, exact, want)
	}
}

func compareQuote(t *testing.T, text []byte) {
	quoted := AppendQuote(nil, text)
	var got string
	if err := json.Unmarshal(quoted, &got); err != nil || !utf8.Valid(quoted) || got != string(bytes.Runes(text)) {
		t.Fatalf("%q is quoted as %q: %v", text, quoted, err)
	}
}

func compareStream(t *testing.T, text []byte) {
	var want []json.RawMessage
	isArray := json.Unmarshal(text, &want) == nil && want != nil
	got, err := readArray(iotest.OneByteReader(bytes.NewReader(text)))
	same := slices.EqualFunc(got, want, func(a string, b json.RawMessage) bool { return a == string(b) })
	if isArray != (err == nil) || isArray && !same {
		t.Fatalf("%q: streamed %q, %v", text, got, err)
	}
}

func readArray(r io.Reader) (elements []string, err error) {
	array, err := NewArrayReader(r)
	if err != nil {
		return nil, err
	}
	for {
		element, err := array.Next()
		if errors.Is(err, io.EOF) {
			return elements, nil
		}
		if err != nil {
			return elements, err
		}
		elements = append(elements, string(element))
	}
}

func nextToken(t *testing.T, decoder *json.Decoder) json.Token {
	token, err := decoder.Token()
	if err != nil {
		t.Fatal(err)
	}
	return token
}

// firstRepeat returns where the first repeated name in a valid text ends.
func firstRepeat(t *testing.T, text []byte) (end int, found bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var walk func() bool
	walk = func() bool {
		bracket, nested := nextToken(t, decoder).(json.Delim)
		if !nested {
			return false
		}
		seen := map[json.Token]bool{}
		for decoder.More() {
			if bracket == '{' {
				name := nextToken(t, decoder)
				if seen[name] {
					return true
				}
				seen[name] = true
			}
			if walk() {
				return true
			}
		}
		nextToken(t, decoder)
		return false
	}
	found = walk()
	return int(decoder.InputOffset()), found
}

func TestEverySmallMistake(t *testing.T) {
	for _, whole := range []string{everyToken, "[12 ," + everyToken + "]"} {
		for i := range len(whole) {
			compare(t, []byte(whole[:i]))
			compare(t, []byte(whole[:i]+whole[i+1:]))
			for c := range 256 {
				text := []byte(whole)
				text[i] = byte(c)
				compare(t, text)
			}
		}
	}
}

func FuzzAgainstStandardLibrary(f *testing.F) {
	f.Add([]byte(everyToken))
	f.Add([]byte(`[1, "a\ud83d\u0041", {"a":{"a":1},"\u0061":2}]`))
	f.Add([]byte("\"caf\xe9\xe9 \\ude00\""))
	f.Fuzz(compare)
}

func TestNestingLimit(t *testing.T) {
	for text, want := range map[string]error{
		`{"a":[[]]}`:       nil,
		`[[{},{},{},[1]]]`: nil,
		`{"a":[[{}]]}`:     ErrTooDeep,
	} {
		members := Open([]byte(text), 0, 3)
		_, walkErr := members.End()
		_, skipErr := SkipValue([]byte(text), 0, 3)
		if !errors.Is(walkErr, want) || !errors.Is(skipErr, want) {
			t.Errorf("%s: got %v and %v, want %v", text, walkErr, skipErr, want)
		}
	}
	for _, depth := range []int{MaxDepth, MaxDepth + 1} {
		compare(t, []byte(strings.Repeat("[", depth)+strings.Repeat("]", depth)))
	}
}

func TestQuoteEscapesOnlyWhatItMust(t *testing.T) {
	const want = `"\"\\/\b\f\n\r\t\u0000\u001f` + "\x7f<&>\u2028é\ufffd\ufffd\""
	if got := AppendQuote(nil, []byte("\"\\/\b\f\n\r\t\x00\x1f\x7f<&>\u2028é\xe2\x82")); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatIsNotUnicode(t *testing.T) {
	for quoted, want := range map[string]bool{`"\ufffd\ud83d\ude00"`: true, `"\ud83d"`: false, `"\ude00\ud83d"`: false, "\"\xff\"": false} {
		if _, exact := AppendUnquote(nil, []byte(quoted)); exact != want {
			t.Errorf("%q: exact is %t", quoted, exact)
		}
	}
	if got, _ := AppendUnescape(nil, []byte("\"\xff\\n\"")); string(got) != "\xff\n" {
		t.Errorf("got %q", got)
	}
}

func TestStreamPassesOnAReadError(t *testing.T) {
	broken := errors.New("broken")
	for _, start := range []string{"", "[", `[{"a"`, "[1", "[1,", "[1]"} {
		if _, err := readArray(io.MultiReader(strings.NewReader(start), iotest.ErrReader(broken))); !errors.Is(err, broken) {
			t.Errorf("after %q: got %v", start, err)
		}
	}
}

func TestNothingAllocates(t *testing.T) {
	text := []byte(everyToken)
	buffer := make([]byte, 0, 1024)
	var repeats RepeatFinder
	allocations := testing.AllocsPerRun(10, func() {
		members := Open(text, 1, MaxDepth)
		for members.Next() {
			if members.NameIs("long") {
				buffer, _ = AppendUnquote(buffer[:0], members.Value())
			}
		}
		buffer = AppendQuote(buffer, text)
		repeats.Find(text)
		Valid(text[:20])
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkMembers(b *testing.B) {
	text := []byte(`{"client":"192.0.2.10","time":"2026-01-02T03:04:05Z","method":"GET","path":"/checkout?step=2",` +
		`"status":503,"bytes":5120,"user":{"id":12345,"name":"ann"},"agent":"Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0"}`)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		members := Open(text, 0, MaxDepth)
		if _, err := members.End(); err != nil {
			b.Fatal(err)
		}
	}
}
