package grok

import (
	"errors"

	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/pattern"
)

var (
	errNoMatch      = errors.New("no grok pattern matches")
	errEmptyCapture = errors.New("a grok pattern matches, but all its captures are empty, so the text would be lost")
)

// worker parses the events of one batch at a time.
type worker struct {
	grok     *grok
	list     *pattern.ListMatcher
	matchers []*pattern.Matcher // one for each pattern
	object   *field.Object

	// These last for one event.
	hasText bool // whether the object has a field that is not empty
	headers []header
}

type header struct {
	name  string
	value []byte
}

func newWorker(g *grok) *worker {
	w := &worker{grok: g, list: g.list.NewMatcher()}
	for _, p := range g.compiled {
		w.matchers = append(w.matchers, p.NewMatcher())
	}
	return w
}

func (w *worker) parse(e pipeline.Event) error {
	g := w.grok
	text, err := g.TextOf(&g.Input, e)
	if text == nil {
		return err
	}
	w.object.Reset()
	w.hasText = false
	w.headers = w.headers[:0]
	if err := w.match(text); err != nil {
		return err
	}
	if g.replacesText && !w.hasText && len(text) > 0 {
		return errEmptyCapture
	}
	for _, h := range w.headers {
		e.SetHeader(h.name, h.value)
	}
	clear(w.headers) // so that a pooled worker holds on to no event
	if g.toHeaders {
		return nil
	}
	return g.WriteObject(e, w.object)
}

// match collects the captures of the first pattern that matches, or of all that do.
func (w *worker) match(text []byte) error {
	g := w.grok
	first, match, err := w.list.Find(text)
	switch {
	case err != nil:
		return err
	case match == nil && g.FailureHeader == "" && g.explanations.Allow():
		return w.explain(text)
	case match == nil:
		return errNoMatch
	}
	w.collect(g.compiled[first], text, match)
	if g.BreakOnMatch {
		return nil
	}
	for i := first + 1; i < len(g.compiled); i++ {
		match, err := w.matchers[i].Find(text, 0)
		if err != nil {
			return err
		}
		if match != nil {
			w.collect(g.compiled[i], text, match)
		}
	}
	return nil
}

func (w *worker) collect(p *compiled, text []byte, match []int) {
	for i := range p.captures {
		c := &p.captures[i]
		var empty []byte // nil unless one of its groups took part
		filled := false
		for _, group := range c.groups {
			value := pattern.Group(text, match, group.number)
			if len(value) > 0 {
				w.add(c, value, group.as)
				filled = true
			} else if value != nil {
				empty = value
			}
		}
		if !filled && w.grok.KeepEmptyCaptures {
			w.addEmpty(c, empty)
		}
	}
}

func (w *worker) add(c *capture, value []byte, as field.Type) {
	if c.header != "" {
		w.addHeader(c.header, value)
		return
	}
	value, as = convertible(value, as)
	w.object.Add(value, as, c.name...)
	w.hasText = true
}

// addEmpty adds an empty text, or null if value is nil.
func (w *worker) addEmpty(c *capture, value []byte) {
	switch {
	case c.header == "" && value == nil:
		w.object.Add(nil, field.Int, c.name...) // a number with no text is null
	case c.header == "":
		w.object.Add(value, c.groups[0].as, c.name...)
	case value != nil:
		w.addHeader(c.header, value)
	}
}

// addHeader keeps the first value that is not empty, since a header has only one.
func (w *worker) addHeader(name string, value []byte) {
	for i, earlier := range w.headers {
		if earlier.name != name {
			continue
		}
		if len(earlier.value) == 0 {
			w.headers[i].value = value
		}
		return
	}
	w.headers = append(w.headers, header{name, value})
}
