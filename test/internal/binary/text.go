package binary

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Numbered returns the lines that a format makes of the numbers from first up to, but without, end.
func Numbered(format string, first, end int) (lines []string) {
	for n := first; n < end; n++ {
		lines = append(lines, fmt.Sprintf(format, n))
	}
	return lines
}

// Text joins lines, and ends each with a newline.
func Text(lines ...string) string { return strings.Join(lines, "\n") + "\n" }

// Lines splits text into lines.
func Lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// SameLines fails the test at the first line that differs.
func SameLines(t testing.TB, what string, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s: of %d lines (want %d), line %d is\n%.300s\nwant\n%.300s", what, len(got), len(want), i+1, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s: %d lines, want %d", what, len(got), len(want))
	}
}

// SameSet is [SameLines] for lines in any order.
func SameSet(t testing.TB, what string, got, want []string) {
	t.Helper()
	SameLines(t, what, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

// WantText reports each of parts that is not in text.
func WantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.10000s", part, text)
		}
	}
}
