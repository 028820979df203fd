package edit

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

// setter gives a place the value of an expression, or else a fixed one.
type setter struct {
	place      expression.Place
	expression *expression.Expression
	fixed      document.Value
}

func (k *stepKeys) compileSet() (action, error) {
	place, err := parsePlace(*k.Set)
	if err != nil {
		return nil, err
	}
	s := &setter{place: place}
	isField := !place.IsHeader() && !place.IsBody()
	source, isString := k.To.(string)
	switch word := strings.TrimSpace(source); {
	case k.To == nil:
		return nil, errors.New(`the key "to" is missing; give the value, as in to = 42, to = '"text"' or to = "lower(body.app)"`)
	case !isString:
		s.fixed, err = appendTOML(nil, k.To)
	case word == "nil", word == "null" && !isField:
		return nil, fmt.Errorf(`to = %q would do nothing; write to = "null" to make a field null, or use remove`, word)
	case word == "null":
		s.fixed = document.Value(word)
	default:
		s.expression, err = compileValue(source)
	}
	if err != nil {
		return nil, fmt.Errorf("to: %w", err)
	}
	if isField && s.expression != nil && s.expression.Obscures(place) {
		return s.withoutCopies(), nil
	}
	if isField {
		return s.setJSON, nil
	}
	return s.setText, nil
}

var (
	// plainWords matches what is more likely a text than an expression.
	plainWords = regexp.MustCompile(`^[^"'()\[\]` + "`" + `\p{Cc}]*$`)
	namesPlace = regexp.MustCompile(`\b(body|headers)\.`)
	// isoDate would be read as a subtraction.
	isoDate = regexp.MustCompile(`^\d{4}-\d\d(-\d\d)?$`)
)

func compileValue(source string) (*expression.Expression, error) {
	if err := checkReferences(source); err != nil {
		return nil, err
	}
	x, err := expression.Compile(source)
	meantAsText := err != nil && plainWords.MatchString(source) && !namesPlace.MatchString(source)
	if !meantAsText && !isoDate.MatchString(source) {
		return x, err
	}
	fix := fmt.Sprintf("a string here is an expression, so text needs quotes of its own; write to = '%s'", strconv.Quote(source))
	if place, err := expression.ParsePlace("body." + source); err == nil && !isoDate.MatchString(source) {
		return nil, fmt.Errorf("%s for the text, or to = %q for a field", fix, place)
	}
	return nil, errors.New(fix)
}

func (s *setter) setJSON(ed *editor, e pipeline.Event) (err error) {
	value := s.fixed
	if s.expression != nil {
		value, err = ed.evaluator.JSON(s.expression, e)
		if err != nil || value == nil || value.Kind() == document.Null {
			return err
		}
	}
	root, err := fieldsToWrite(e)
	if !root.Exists() {
		return err
	}
	return setField(root, s.place, value)
}

func (s *setter) setText(ed *editor, e pipeline.Event) (err error) {
	text := s.fixed.Text()
	if s.expression != nil {
		text, err = ed.evaluator.Text(s.expression, e)
	}
	switch {
	case text == nil:
	case s.place.IsHeader():
		e.SetHeader(s.place.Header, text)
	default:
		e.SetBody(text)
	}
	return err
}
