package field

import (
	"encoding/json"
	"testing"
)

func TestTextBecomesAValueOfItsType(t *testing.T) {
	const refused = ""
	for as, cases := range map[Type]map[string]string{
		String: {"": `""`, "-": `"-"`, " a\"\xff": "\" a\\\"\uFFFD\""},
		Int: {
			"42": "42", "+007": "7", " -3 ": "-3", "12.5": "12", "-12.9": "-12", "-0.5": "0", ".5": "0", "5.": "5",
			"18446744073709551615": "18446744073709551615", "0x1F": "31", "1.5e3": "1500", "": "null", "-": "null",
			"12ms": refused, "1,234": refused, "1.2.3": refused, "+": refused, ".": refused, "NaN": refused, "1e30": refused,
		},
		Float: {"0.25": "0.25", ".5": "0.5", "3": "3.0", "-1e3": "-1000.0", "-": "null", "NaN": refused, "1e999": refused, "1,5": refused},
		Bool:  {"TRUE": "true", "yes": "true", "1": "true", "Off": "false", "f": "false", "": "null", "maybe": refused, "falsely": refused},
	} {
		for text, want := range cases {
			got, ok := as.Append(nil, []byte(text))
			if ok != (want != refused) || ok && string(got) != want {
				t.Errorf("%q as %s: got %s, %v; want %q", text, as, got, ok, want)
			}
		}
	}
}

func FuzzAConvertedValueIsJSON(f *testing.F) {
	f.Add("-01.50")
	f.Fuzz(func(t *testing.T, text string) {
		for _, as := range []Type{String, Int, Float, Bool} {
			if got, ok := as.Append(nil, []byte(text)); ok && !json.Valid(got) {
				t.Errorf("%q as %s is %s", text, as, got)
			}
		}
	})
}
