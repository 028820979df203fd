package csv

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/pipeline/format/csvscan"
)

// maxColumns bounds the names in a config.
const maxColumns = 16_384

type column struct {
	name field.Name
	as   field.Type
	// title is the name in the config, which a header row repeats.
	title []byte
}

var (
	numberedSyntax = regexp.MustCompile(`^column[1-9]\d*$`)
	// proseDot is a dot that separates no names, as in "No." or "Price (incl. tax)".
	proseDot = regexp.MustCompile(`^\.|[^\\]\.($|[ .)])`)
)

func numberedName(i int) string { return "column" + strconv.Itoa(i+1) }

func parseName(text string) (field.Name, error) {
	if proseDot.MatchString(text) {
		return field.Name{[]byte(text)}, nil
	}
	return field.ParseName(text)
}

func (p *parser) prepareColumns() error {
	titles := p.Columns
	if len(titles) == 1 { // perhaps a whole header row
		s := newSplitter(p.dialect, 0)
		if record, err := s.split([]byte(titles[0])); err == nil {
			titles = record.Names()
		}
	}
	for _, other := range otherSeparators {
		if len(titles) == 1 && p.Separator == "" && strings.Contains(titles[0], other) {
			return otherSeparatorError(other)
		}
	}
	if len(titles) > maxColumns {
		return fmt.Errorf("it has %d names; the limit is %d", len(titles), maxColumns)
	}
	for i, title := range titles {
		text := title
		if text == "" {
			text = numberedName(i)
		}
		name, err := parseName(text)
		if err != nil {
			return err
		}
		for _, earlier := range p.columns {
			if earlier.name.Equal(name) {
				return fmt.Errorf("%q is there twice; rename one of them", text)
			}
			if err := field.CheckNesting(earlier.name, name); err != nil {
				return err
			}
		}
		p.columns = append(p.columns, column{name: name, title: []byte(title)})
	}
	return nil
}

func (p *parser) prepareTypes() error {
	for _, text := range slices.Sorted(maps.Keys(p.Convert)) {
		name, err := parseName(text)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(p.columns, func(c column) bool { return c.name.Equal(name) })
		if i >= 0 {
			p.columns[i].as = p.Convert[text]
			continue
		}
		number, _ := strconv.Atoi(strings.TrimPrefix(text, "column"))
		if !numberedSyntax.MatchString(text) || number <= len(p.columns) {
			return fmt.Errorf("no column is called %q; use a name from columns", text)
		}
	}
	return nil
}

// isHeader reports whether a record names the columns, or is the line by which a spreadsheet declares its separator.
func (p *parser) isHeader(text []byte, record *csvscan.Record) bool {
	if len(text) <= len(`"sep=;"`) && csvscan.DeclaredSeparator(text) != "" {
		return true
	}
	if record.Len() < len(p.columns) {
		return false
	}
	for i, c := range p.columns {
		if len(c.title) > 0 && !sameTitle(record.Cell(i), c.title) {
			return false
		}
	}
	return true
}

// isOtherHeader reports whether a record that is not the header holds only names of columns, so that its file has them in
// another order or lacks some.
func (p *parser) isOtherHeader(record *csvscan.Record) bool {
	width := record.Width()
	for i := range width {
		isTitle := func(c column) bool { return len(c.title) > 0 && sameTitle(record.Cell(i), c.title) }
		if i == len(p.columns) || !slices.ContainsFunc(p.columns, isTitle) {
			return false
		}
	}
	return width > 1
}

// sameTitle compares only letters and digits, in any case, so that "First Name" is first_name.
func sameTitle(a, b []byte) bool {
	for {
		a = bytes.TrimLeftFunc(a, isFiller)
		b = bytes.TrimLeftFunc(b, isFiller)
		if len(a) == 0 || len(b) == 0 {
			return len(a) == len(b)
		}
		_, sizeA := utf8.DecodeRune(a)
		_, sizeB := utf8.DecodeRune(b)
		if !bytes.EqualFold(a[:sizeA], b[:sizeB]) {
			return false
		}
		a = a[sizeA:]
		b = b[sizeB:]
	}
}

func isFiller(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
