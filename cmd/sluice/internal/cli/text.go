package cli

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Printable returns text on one line, with all that a terminal would act on written as an escape.
func Printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if strconv.IsPrint(r) && (r != utf8.RuneError || size > 1) {
			out.WriteString(text[:size])
		} else {
			out.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return out.String()
}

// PrintableLines is like [Printable], but keeps line breaks and tabs.
func PrintableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j, cell := range cells {
			cells[j] = Printable(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

// Clip returns [Printable] text of at most width characters.
func Clip(text string, width int) string {
	if runes := []rune(Printable(text[:min(len(text), 4*width+4)])); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return Printable(text)
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./:=@+-]+$`)

// ShellWord quotes text, if it needs that, for a command that the user may paste.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(Printable(text), "'", `'\''`) + "'"
}
