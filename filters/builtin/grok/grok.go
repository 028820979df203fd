// Package grok takes text apart with Logstash's named patterns.
package grok

import (
	"context"
	_ "embed" // for the sample
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/filters/builtin/internal/regex"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sample.toml
var sample string

// Interceptor is the type grok.
var Interceptor = pipeline.DefineInterceptor[grok]("grok", sample)

var errNoMatch = errors.New("no grok pattern matches")

type grok struct {
	Patterns    []string          `toml:"patterns,required"`
	Definitions map[string]string `toml:"definitions"`
	Output      string            `toml:"output" default:"headers" enum:"headers,json"`
	field.Parser
	regex.Compiler
	failure.Policy

	compiled []*pattern
}

type pattern struct {
	re       regex.Regex
	captures []*capture
	object   node
}

func (g *grok) Check(pipeline.Env) error {
	mistakes := []error{g.Prepare()}
	known := definitions(g.Definitions)
	if len(g.Patterns) == 0 {
		mistakes = append(mistakes, pipeline.KeyErrorf("patterns", `it is empty; add one such as "%%{WORD:verb}"`))
	}
	for i, text := range g.Patterns {
		p, err := g.compile(text, known)
		if err != nil {
			mistakes = append(mistakes, pipeline.KeyErrorf("patterns", "pattern %d: %w", i+1, err))
		}
		g.compiled = append(g.compiled, p)
	}
	return errors.Join(mistakes...)
}

func (g *grok) compile(text string, known map[string]string) (*pattern, error) {
	x := expansion{definitions: known, labels: map[string]label{}}
	if err := x.expand(text, nil); err != nil {
		return nil, err
	}
	re, err := g.Compile(withoutUnnamedGroups(x.out.String()))
	if err != nil {
		return nil, err
	}
	p := &pattern{re: re}
	for group, name := range re.Names() {
		if name == "" {
			continue
		}
		l, ok := x.labels[name]
		if !ok {
			l.name = name
		}
		kind, ok := kinds[strings.ToLower(l.kind)]
		if !ok {
			return nil, fmt.Errorf("%q has the unknown type %q; use int, float, bool or string", l.name, l.kind)
		}
		if i := slices.IndexFunc(p.captures, func(c *capture) bool { return c.name == l.name }); i >= 0 {
			p.captures[i].groups = append(p.captures[i].groups, group)
			continue
		}
		c := &capture{label: label{l.name, kind}, groups: []int{group}}
		p.captures = append(p.captures, c)
		if g.Output == "json" {
			if err := p.object.add(c); err != nil {
				return nil, err
			}
		}
	}
	if g.Output == "json" && g.WholeBody() && len(p.captures) == 0 {
		return nil, errors.New("it captures nothing, so the body would be lost; name a part, as in %{GREEDYDATA:message}")
	}
	return p, nil
}

func (g *grok) Intercept(_ context.Context, b *pipeline.Batch) error {
	var out []byte
	return g.Each(b, func(e pipeline.Event) error {
		text, err := g.Read(e)
		if err != nil {
			return err
		}
		for _, p := range g.compiled {
			match, err := p.re.Find(text)
			switch {
			case err != nil:
			case match == nil:
				continue
			case g.Output == "headers":
				p.setHeaders(e, text, match)
			default:
				if out, err = p.object.appendJSON(out[:0], text, match); err != nil {
					return err
				}
				if len(out) == 0 {
					out = append(out, "{}"...)
				}
				err = g.Write(e, out)
			}
			return err
		}
		return errNoMatch
	})
}

func (p *pattern) setHeaders(e pipeline.Event, text []byte, match []int) {
	for _, c := range p.captures {
		if value := c.text(text, match); value != nil {
			e.SetHeader(c.name, value)
		}
	}
}
