package properties

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

func listed(all []Property) (lines []string) {
	for _, p := range all {
		lines = append(lines, fmt.Sprintf("%d %s=%s", p.Line, p.Key, p.Value))
	}
	return lines
}

func TestParse(t *testing.T) {
	for text, want := range map[string][]string{
		"a=1\nb : 2\n c 3\nd\ne = = 5":         {"1 a=1", "2 b=2", "3 c=3", "4 d=", "5 e== 5"},
		"\ufeffa = 1 \t\r\n\r\nb = 2\rc = 3":   {"1 a=1", "3 b=2", "4 c=3"},
		"# 注释 \\\na = 1 # stays\n  ! b = 2":    {"2 a=1 # stays"},
		"a = x \\\n   y\\\r\n#z\nb = \\\\\nc":  {"1 a=x y#z", `4 b=\`, "5 c="},
		"a = last\\":                           {"1 a=last"},
		`a\ b\=c = \d\\d\t\u00e9\uD83D\uDE00"`: {"1 a b=c=d\\d\té😀\""},
		"a = \xe9":                             {"1 a=é"},
		"a = 1\na = 2":                         {"1 a=1", "2 a=2"},
	} {
		if got, err := Parse("f", []byte(text)); err != nil || !slices.Equal(listed(got), want) {
			t.Errorf("%q gives %q, %v; want %q", text, listed(got), err, want)
		}
	}
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"a = 1\nb = C:\\users":                     `f:2: \u needs four hex digits`,
		`a = \u12`:                                 `f:1: \u needs four hex digits`,
		"\xff\xfea\x00=\x00":                       "f: it holds zero bytes, as UTF-16 does",
		strings.Repeat("#", MaxBytes+1):            "f: it is larger than the limit of 1 MiB",
		strings.Repeat("a = 1\n", maxProperties+1): "f:10001: a file may have 10000 properties",
	} {
		if _, err := Parse("f", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.20q gives %v, want %s", text, err, want)
		}
	}
}

// FuzzParse checks that line ends change nothing, and that what was read can be written and read again.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a=1\nb : 2", "a = x\\\n y", `k\ \u0041 \\`, "#\\\n!\n\\\n\\", "\\\n#a", "\xff=\\\xfe"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Parse("f", []byte(text))
		if _, ours := errors.AsType[*Error](err); ours {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(text, "\r") && len(text) < MaxBytes/2 {
			if crlf, _ := Parse("f", []byte(strings.ReplaceAll(text, "\n", "\r\n"))); !slices.Equal(crlf, got) {
				t.Fatalf("with CRLF %q, without %q", listed(crlf), listed(got))
			}
		}
		for _, p := range got[:min(len(got), 10)] {
			again, err := Parse("f", []byte(escaped(p.Key)+"="+escaped(p.Value)))
			if len(text) < MaxBytes/12 && (err != nil || again[0].Key != p.Key || again[0].Value != p.Value) {
				t.Fatalf("%q = %q is read back as %q, %v", p.Key, p.Value, listed(again), err)
			}
		}
	})
}

func escaped(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		fmt.Fprintf(&out, `\u%04x`, unit)
	}
	return out.String()
}
