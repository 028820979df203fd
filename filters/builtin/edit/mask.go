package edit

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/sluice-stream/sluice/filters/builtin/internal/regex"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
	"github.com/sluice-stream/sluice/pipeline/pattern"
)

const defaultMask = "****"

// masker hides whole values, or else the matches of a pattern in them.
type masker struct {
	places selection

	text   []byte // what takes the place of a whole value
	quoted document.Value

	pattern      *regex.Regex
	replacement  pattern.Replacement
	crossesColon bool // the pattern may match a name and its value
	looksBehind  bool
}

func (k *stepKeys) compileMask(patterns regex.Compiler) (action, error) {
	places, err := parseSelection(k.Mask)
	if err != nil {
		return nil, err
	}
	m := &masker{places: places, text: []byte(defaultMask)}
	if k.With != nil {
		m.text = []byte(*k.With)
	}
	m.quoted = jsonscan.AppendQuote(nil, m.text)
	switch {
	case k.Pattern == nil && places.wholeBody:
		return nil, errors.New("that would hide all of the body; add a pattern, or name fields")
	case k.Pattern == nil:
		return m.mask, nil
	case *k.Pattern == "":
		return nil, errors.New("the pattern is empty; leave it out to mask whole values")
	case places.wholeBody && opensMembers.MatchString(*k.Pattern):
		return nil, errOpensMembers
	}
	re, err := patterns.Compile(*k.Pattern)
	if err != nil {
		return nil, fmt.Errorf("pattern: %w", err)
	}
	m.pattern = &re
	m.crossesColon = crossesColon.MatchString(*k.Pattern)
	m.looksBehind = looksBehind.MatchString(*k.Pattern)
	m.replacement, err = pattern.ParseReplacement(string(m.text), re.Names())
	if err != nil {
		return nil, fmt.Errorf("with: %w", err)
	}
	return m.mask, nil
}

func (m *masker) mask(ed *editor, e pipeline.Event) error {
	for _, name := range ed.headerNames(e, &m.places, true) {
		masked, err := m.maskText(ed, e.Header(name))
		if err != nil {
			return err
		}
		if masked != nil {
			e.SetHeader(name, masked)
		}
	}
	if !m.places.readsBody() {
		return nil
	}
	root, err := fieldsOf(e)
	if m.places.wholeBody && errors.Is(err, errTextBody) {
		return m.maskTextBody(ed, e)
	}
	if err != nil {
		return err
	}
	return ed.eachField(root, &m.places, func(f document.Field, _ int) error { return m.maskField(ed, f) })
}

func (m *masker) maskTextBody(ed *editor, e pipeline.Event) error {
	if root, _ := document.Of(e); root.Kind() == document.String {
		return m.maskField(ed, root)
	}
	masked, err := m.maskText(ed, e.Body())
	if masked != nil {
		e.SetBody(masked)
	}
	return err
}

// maskText returns nil if there is nothing to mask.
func (m *masker) maskText(ed *editor, text []byte) ([]byte, error) {
	if m.pattern == nil {
		return m.text, nil
	}
	return ed.rewriter.ReplaceAll(text, *m.pattern, m.replacement, pipeline.MaxEventBytes)
}

func (m *masker) maskField(ed *editor, f document.Field) error {
	if f.Kind() == document.Null {
		return nil
	}
	if m.pattern == nil {
		f.Replace(m.quoted)
		return nil
	}
	masked, err := m.maskMatches(ed, f.Value())
	if masked != nil {
		f.Replace(masked)
	}
	return err
}

// maskMatches masks each string and number in a value, or returns nil if none matches. It reads the text from start to
// end, so any depth costs the same.
func (m *masker) maskMatches(ed *editor, value document.Value) (document.Value, error) {
	ed.json = ed.json[:0]
	copied := 0
	previous := 0 // the end of the scalar before
	for start, end := nextScalar(value, 0); start < end; start, end = nextScalar(value, end) {
		masked, err := m.maskMember(ed, value[previous:min(end+1, len(value))], start-previous, end-previous)
		previous = end
		if err != nil {
			return nil, err
		}
		if masked == nil {
			continue
		}
		ed.json = append(ed.json, value[copied:start]...)
		ed.json = append(ed.json, masked...)
		copied = end
		if len(ed.json) > pipeline.MaxEventBytes {
			return nil, regex.ErrTooLong
		}
	}
	if copied == 0 {
		return nil, nil
	}
	ed.json = append(ed.json, value[copied:]...)
	return ed.json, nil
}

// maskMember takes what [masker.maskNamed] does, and searches the scalar itself too.
func (m *masker) maskMember(ed *editor, text []byte, start, end int) (document.Value, error) {
	if m.crossesColon && start > 0 {
		masked, err := m.maskNamed(ed, text, start, end)
		if masked != nil || err != nil {
			return masked, err
		}
	}
	masked, err := m.maskScalar(ed, text[start:end])
	if masked == nil {
		return nil, err
	}
	ed.text = jsonscan.AppendQuote(ed.text[:0], masked)
	return ed.text, nil
}

// nextScalar finds the next number, or string that is not a name, in valid JSON. At the end, it returns an empty range.
func nextScalar(text []byte, from int) (start, end int) {
	for start = from; start < len(text); start = end {
		end = start + 1
		if c := text[start]; c != '"' && c != '-' && (c < '0' || c > '9') {
			continue
		}
		end, _ = jsonscan.SkipValue(text, start, 0)
		next := jsonscan.SkipSpace(text, end)
		if next == len(text) || text[next] != ':' {
			return start, end
		}
	}
	return 0, 0
}

// maskScalar searches the text that a string or number stands for, and not its spelling.
func (m *masker) maskScalar(ed *editor, scalar document.Value) ([]byte, error) {
	if scalar.Kind() == document.String {
		ed.text, _ = jsonscan.AppendUnescape(ed.text[:0], scalar)
		return m.maskText(ed, ed.text)
	}
	if bytes.ContainsAny(scalar, "eE") { // Java writes a long number as 4.111111111111111E15
		number, _ := strconv.ParseFloat(string(scalar), 64)
		ed.text = strconv.AppendFloat(ed.text[:0], number, 'f', -1, 64)
		masked, err := m.maskText(ed, ed.text)
		if masked != nil || err != nil {
			return masked, err
		}
	}
	return m.maskText(ed, scalar)
}
