// Package csv turns one CSV record into fields.
package csv

import (
	"bytes"
	"context"
	_ "embed" // for the sample
	"errors"
	"fmt"
	"strings"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/csvscan"
)

//go:embed sample.toml
var sample string

// Interceptor is the type csv.
var Interceptor = pipeline.DefineInterceptor[parser]("csv", sample)

var (
	errOpenQuote   = errors.New(`a quoted value is never closed; if values hold line breaks, set format = "csv" on the source`)
	errOtherHeader = errors.New(`this header row differs from columns, so the rows after it get wrong names; change columns, or set format = "csv" on the source`)
)

type parser struct {
	Columns          []string              `toml:"columns"`
	Convert          map[string]field.Type `toml:"convert"`
	Separator        field.Separator       `toml:"separator"`
	Quote            string                `toml:"quote" default:"\""`
	Trim             bool                  `toml:"trim"`
	SkipHeader       bool                  `toml:"skip_header"`
	SkipEmptyRows    bool                  `toml:"skip_empty_rows" default:"true"`
	SkipEmptyColumns bool                  `toml:"skip_empty_columns"`
	field.Parser
	failure.Policy

	dialect csvscan.Dialect
	columns []column
}

func (p *parser) Check(pipeline.Env) error {
	if err := errors.Join(p.Prepare(), p.prepareDialect()); err != nil {
		return err
	}
	if p.SkipHeader && len(p.Columns) == 0 {
		return pipeline.KeyErrorf("skip_header", `it drops the row that repeats columns, so set those; or set format = "csv" on the source, which reads them from the file`)
	}
	if err := p.prepareColumns(); err != nil {
		return &pipeline.KeyError{Key: "columns", Err: err}
	}
	if err := p.prepareTypes(); err != nil {
		return &pipeline.KeyError{Key: "convert", Err: err}
	}
	return nil
}

func (p *parser) prepareDialect() error {
	p.dialect = csvscan.Dialect{Separator: string(p.Separator), Trim: p.Trim}
	switch {
	case p.Quote == "":
	case len(p.Quote) > 1:
		return pipeline.KeyErrorf("quote", `%q is not one ASCII character; for no quoting, write ""`, p.Quote)
	case strings.Contains(string(p.Separator), p.Quote):
		return pipeline.KeyErrorf("quote", "%q is in the separator too; change one of the two", p.Quote)
	default:
		p.dialect.Quote = p.Quote[0]
	}
	return nil
}

func (p *parser) Intercept(_ context.Context, b *pipeline.Batch) error {
	r := reader{parser: p, splitter: newSplitter(p.dialect, len(p.columns)), object: field.NewObject()}
	defer r.object.Release()
	return p.Each(b, r.edit)
}

// reader keeps its buffers from one event to the next.
type reader struct {
	*parser
	splitter splitter
	extra    []column // the numbered ones after those of the config
	object   *field.Object
}

func (r *reader) edit(e pipeline.Event) error {
	text, err := r.ReadIfPresent(e)
	if text == nil {
		return err
	}
	text = bytes.TrimRight(format.TrimBOM(text), "\r\n")
	record, err := r.splitter.split(text)
	if errors.Is(err, csvscan.ErrOpenQuote) {
		return errOpenQuote
	}
	if other, ok := errors.AsType[otherSeparatorError](err); ok {
		return other
	}
	if err != nil {
		return fmt.Errorf("the text is not a CSV record: %w", err)
	}
	isEmpty := r.WholeBody() && record.Width() == 0
	if r.SkipEmptyRows && isEmpty || r.SkipHeader && r.isHeader(text, record) {
		e.Drop()
		return nil
	}
	if r.SkipHeader && r.isOtherHeader(record) {
		return errOtherHeader
	}
	r.object.Reset()
	for i := range r.cellsToKeep(record) {
		if cell := record.Cell(i); len(cell) > 0 || !r.SkipEmptyColumns {
			c := r.column(i)
			r.object.Add(cell, c.as, c.name...)
		}
	}
	return r.WriteObject(e, r.object)
}

// cellsToKeep leaves out the blank cells that follow the last column, as a separator at the end of each row makes.
func (r *reader) cellsToKeep(record *csvscan.Record) int {
	if len(r.columns) == 0 || record.Len() <= len(r.columns) {
		return record.Len()
	}
	return max(record.Width(), len(r.columns))
}

func (r *reader) column(i int) *column {
	if i < len(r.columns) {
		return &r.columns[i]
	}
	for next := len(r.columns) + len(r.extra); next <= i; next++ {
		name := numberedName(next)
		r.extra = append(r.extra, column{name: field.Name{[]byte(name)}, as: r.Convert[name]})
	}
	return &r.extra[i-len(r.columns)]
}
