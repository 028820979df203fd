package lookup

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/csvscan"
)

// The row that names the columns must start within the first maxHeadLines lines, and end within maxHeadBytes.
const (
	maxHeadLines = 100
	maxHeadBytes = 1 << 20
)

var usualDelimiters = []rune{',', ';', '\t', '|'}

// layout is how a CSV file is laid out.
type layout struct {
	delimiter rune
	// start is the offset of the row that names the columns, and line its number.
	start, line int
	titles      []string
}

// findLayout finds the first row that names all the wanted columns, of which the key's is the first.
// delimiter is 0 if any will do.
func findLayout(text io.Reader, wanted []string, delimiter rune) (layout, error) {
	head, err := io.ReadAll(io.LimitReader(text, maxHeadBytes))
	if err != nil {
		return layout{}, err
	}
	if len(bytes.TrimSpace(head)) == 0 {
		return layout{}, errors.New("it is empty; it needs a row that names the columns")
	}

	var best layout // the likeliest, to explain what is wrong
	bestFound := -1
	for l := range candidates(head, delimitersOf(head, delimiter)) {
		found := 0
		for _, name := range wanted {
			if l.column(name) >= 0 {
				found++
			}
		}
		if found == len(wanted) && (delimiter == 0 || l.delimiter == delimiter) {
			return l, nil
		}
		if found > bestFound || found == bestFound && len(l.titles) > len(best.titles) {
			best = l
			bestFound = found
		}
	}

	if bestFound == len(wanted) {
		return layout{}, fmt.Errorf("line %d is separated by %q; correct delimiter, or remove it", best.line, best.delimiter)
	}
	if !isText(strings.Join(best.titles, "")) {
		return layout{}, notText(best.line)
	}
	missing := wanted[slices.IndexFunc(wanted, func(name string) bool { return best.column(name) < 0 })]
	titles := pipeline.Private(fmt.Sprintf("%.40q", best.titles[:min(len(best.titles), 20)]))
	return layout{}, fmt.Errorf("line %d has no column %q, only %s; one of the first %d lines must name the columns",
		max(best.line, 1), missing, titles, maxHeadLines)
}

// delimitersOf returns those to try, in order: the config's, that of a spreadsheet's line "sep=;", and the usual ones.
func delimitersOf(head []byte, configured rune) (delimiters []rune) {
	if configured != 0 {
		delimiters = append(delimiters, configured)
	}
	first, _, _ := bytes.Cut(head, []byte("\n"))
	if declared := csvscan.DeclaredSeparator(first); declared != "" {
		delimiters = append(delimiters, []rune(declared)[0])
	}
	return append(delimiters, usualDelimiters...)
}

// candidates yields each way to read one of the first lines as the row that names the columns.
func candidates(head []byte, delimiters []rune) iter.Seq[layout] {
	return func(yield func(layout) bool) {
		start := 0
		number := 0
		for line := range bytes.Lines(head) {
			number++
			if number > maxHeadLines {
				return
			}
			for _, delimiter := range delimiters {
				if len(bytes.TrimSpace(line)) == 0 {
					break
				}
				// A title may have stray quotes, so a line that is not CSV is passed over.
				titles, err := newCSVReader(bytes.NewReader(head[start:]), delimiter).Read()
				if err == nil && !yield(layout{delimiter, start, number, titles}) {
					return
				}
			}
			start += len(line)
		}
	}
}

// column returns the place of the first column with a name, in any letter case, or -1.
func (l layout) column(name string) int {
	return slices.IndexFunc(l.titles, func(title string) bool { return strings.EqualFold(strings.TrimSpace(title), name) })
}

// columns returns the place of each wanted column.
func (l layout) columns(wanted []string) (places []int, err error) {
	for _, name := range wanted {
		place := l.column(name)
		if after := (layout{titles: l.titles[place+1:]}); after.column(name) >= 0 {
			return nil, fmt.Errorf("line %d has two columns named %q; rename one", l.line, name)
		}
		places = append(places, place)
	}
	return places, nil
}
