package properties

import (
	"strings"
	"testing"
)

func lookUp(name string) (string, bool) {
	value, ok := map[string]string{"a": "1", "b": "${a}2", "name": "a", "loop": "${loop}", "wide": strings.Repeat("x", 40<<10)}[name]
	return value, ok
}

func TestSubstitute(t *testing.T) {
	for value, want := range map[string]string{
		"${a}-${b}":           "1-12 ",
		"${${name}}":          "1 ",
		"${c:-${a}} ${a:-no}": "1 1 ",
		"$${a} $a ${a":        "${a} $a ${a ",
		"${c}/${d}":           "${c}/${d} c,d",
	} {
		if text, unknown, err := Substitute(value, lookUp); err != nil || text+" "+strings.Join(unknown, ",") != want {
			t.Errorf("%s gives %q, %q, %v", value, text, unknown, err)
		}
	}
	for _, value := range []string{"${loop}", "${wide}${wide}"} {
		if _, _, err := Substitute(value, lookUp); err == nil {
			t.Errorf("%s gives no error", value)
		}
	}
}

func FuzzSubstitute(f *testing.F) {
	for _, seed := range []string{"${a}", "${c:-${b}}}", "$${${loop}", "${${${"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		text, _, err := Substitute(value, lookUp)
		if !strings.Contains(value, "${") && (text != value || err != nil) {
			t.Fatalf("a value with no variable becomes %q, %v", text, err)
		}
		if len(text) > maxValueBytes+len(value) {
			t.Fatalf("it grows to %d bytes", len(text))
		}
	})
}
