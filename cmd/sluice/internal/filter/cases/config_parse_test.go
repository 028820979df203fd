package cases

import (
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/preview"
)

func TestWhatARecordAccepts(t *testing.T) {
	for _, c := range []struct {
		want, body string
		accepts    bool
	}{
		{`{ fields = { b = 1.5, a.x = [1, { y = true }] } }`, `{"a":{"z":0,"x":[1,{"y":true,"w":1}]},"b":1.50}`, true},
		{`{ fields = { a = [1] } }`, `{"a":[1,2]}`, false},
		{`{ fields = { a = "1" } }`, `{"a":1}`, false},
		{`{ fields = { a = "1" } }`, `{"a":["1"]}`, false},
		{`{ fields = { "a.b" = 1 } }`, `{"a":{"b":1}}`, false},
		{`{ fields = '{"a":null}' }`, `{"a":null}`, true},
		{`{ fields = '{"a":null}' }`, `{}`, false},
		{`{ fields = { a = 1 } }`, `{"a":1} and more`, false},
		{`{ absent = "body.a" }`, `{"b":1}`, true},
		{`{ absent = "body.a" }`, `{"a":null}`, false},
		{`{ absent = "body.a" }`, `a=1`, false},
		{`{ absent = "body.i.card" }`, `{"i":[{"n":1},[{"card":1}]]}`, false},
		{`{ absent = "body.i.card" }`, `{"i.card":1}`, false},
		{`{ absent = "body.i.card" }`, `{"i.card.number":1}`, false},
		{`{ absent = "body.i.card" }`, `{"i":{"c\u0061rd":1},"i":{}}`, false},
		{`{ absent = "body.i.card" }`, ` {"i":[{"cards":1},"card"],"card":1,"j":{"i":{"card":1}}}`, true},
		{`{ absent = "body.i[1].card" }`, `{"i":[{"card":1},{}]}`, true},
		{`{ absent = "body.i[1].card" }`, `{"i":[{},{"card":1}]}`, false},
		{`{ absent = "body.p" }`, `{"p":"S`, false},
		{`{ absent = "body.p" }`, `{"message":"{\"p\":\"S"}`, false},
		{`{ absent = "body.p" }`, `{"message":"{pool} is up"}`, true},
		{`{ lacks = "a@b" }`, `{"to":["a\u0040b"]}`, false},
	} {
		cases, err := parseConfigCases("f", "[[case]]\nin = 'x'\nout = ["+c.want+"]")
		if err != nil {
			t.Fatal(err)
		}
		if got := cases[0].out[""][0].accepts(preview.Record{Body: []byte(c.body)}); got != c.accepts {
			t.Errorf("%s accepts %s: %v", c.want, c.body, got)
		}
	}
}

func FuzzARecordedCaseAcceptsItsRecord(f *testing.F) {
	f.Add("${A} '\"\\ \r\n\x00\x7f", "a.b", "\xff")
	f.Add("\xff", "", "é")
	f.Fuzz(func(t *testing.T, body, name, value string) {
		record := preview.Record{Body: []byte(body), Headers: map[string]string{name: value}, Address: map[string]string{"key": value}}
		cases, err := parseConfigCases("f", "[[case]]\nin = 'x'\nout.s = ["+showTextOf(record)+"]")
		if err != nil {
			t.Fatal(err)
		}
		if why := cases[0].out["s"][0].mismatch(record); why != "" {
			t.Error(why)
		}
	})
}

func FuzzAMistakeInConfigCasesHasItsPlace(f *testing.F) {
	f.Add("now = 2026-01-01T00:00:00Z\n[[case]]\nlines = 'x'\nout.a = [{ fields = { a = nan }, absent = '[a]' }]\nfailed = [{ by = 1 }]")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parseConfigCases("f", text); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Error(err)
		}
	})
}
