package elasticsearch

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

const everyToken = ` {"a":[-0.5e+10,1E2,0,true,false,null,{},[ ]], "lo\u006Eg" : "é\"\\\/\b\f\n\r\t and more than eight bytes","b":{"c":""}}` + "\n"

// checkScanner compares the scanner with the standard library.
func checkScanner(t *testing.T, text []byte) {
	var s scanner
	sought := []string{"a", "long", "c"}
	got, err := s.value(text, sought)
	if err != nil {
		return
	}
	want := bytes.Trim(bytes.TrimPrefix(text, []byte("\uFEFF")), " \t\r\n")
	if !json.Valid(want) || want[0] != '{' && want[0] != '"' {
		want = nil
	}
	if !bytes.Equal(got, want) {
		t.Fatalf("%q: got %q, want %q", text, got, want)
	}
	var object map[string]json.RawMessage
	if isObject(want) {
		must(t, json.Unmarshal(want, &object))
	}
	for i, name := range sought {
		if s.present[i] != (object[name] != nil) {
			t.Fatalf("%q: has %q is %t", text, name, s.present[i])
		}
	}
}

func TestScannerOnEverySmallMistake(t *testing.T) {
	for i := range len(everyToken) {
		checkScanner(t, []byte(everyToken[:i]))
		checkScanner(t, []byte(everyToken[:i]+everyToken[i+1:]))
		for c := range 256 {
			text := []byte(everyToken)
			text[i] = byte(c)
			checkScanner(t, text)
		}
	}
}

func FuzzScanner(f *testing.F) {
	f.Add([]byte(everyToken))
	for _, c := range bodyCases {
		f.Add([]byte(c.body))
	}
	f.Fuzz(checkScanner)
}

func TestNestingLimit(t *testing.T) {
	nested := func(depth int) []byte {
		return []byte(`{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}")
	}
	wide := []byte(`{"a":[` + strings.Repeat("{},", 2*maxDepth) + "{}]}")
	for _, text := range [][]byte{nested(maxDepth), wide} {
		if value, err := new(scanner).value(text, nil); err != nil || !bytes.Equal(value, text) {
			t.Errorf("%.20s: got %.20s, %v", text, value, err)
		}
	}
	if _, err := new(scanner).value(nested(maxDepth+1), nil); err == nil {
		t.Error("a document past the limit passed")
	}
}
