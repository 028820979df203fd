// Package grok takes text apart with named patterns, as Logstash does.
package grok

import (
	"context"
	_ "embed" // for the sample
	"errors"
	"strings"
	"sync"

	"golang.org/x/time/rate"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/filters/builtin/internal/regex"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/pattern"
	"github.com/sluice-stream/sluice/pipeline/pattern/named"
)

//go:embed sample.toml
var sample string

// Interceptor is the type grok.
var Interceptor = pipeline.DefineInterceptor[grok]("grok", sample)

const maxPatterns = 1000

// To explain a failure costs far more than to match, so a flood of dead letters gets only some explanations.
const (
	explanationsAtOnce    = 1000
	explanationsPerSecond = 20
)

var errNoFields = errors.New("it captures nothing, so the text would be lost; name a part, as in %{GREEDYDATA:message}, or set text_field")

type grok struct {
	Patterns          []string          `toml:"patterns,required"`
	Definitions       map[string]string `toml:"definitions"`
	PatternFiles      []pipeline.Path   `toml:"pattern_files" watch:"glob"`
	Names             string            `toml:"names" default:"ecs" enum:"ecs,legacy"`
	Output            string            `toml:"output" default:"headers" enum:"headers,json"`
	BreakOnMatch      bool              `toml:"break_on_match" default:"true"`
	KeepEmptyCaptures bool              `toml:"keep_empty_captures"`
	field.Parser
	field.Requirement
	regex.Compiler
	failure.Policy

	compiled     []*compiled
	list         *pattern.List
	toHeaders    bool
	replacesText bool
	explanations *rate.Limiter
	workers      sync.Pool
}

func (g *grok) Check(pipeline.Env) error {
	keysErr := g.Prepare()
	g.toHeaders = g.Output == "headers"
	g.replacesText = !g.toHeaders && g.ReplacesInput()
	g.explanations = rate.NewLimiter(explanationsPerSecond, explanationsAtOnce)
	g.workers.New = func() any { return newWorker(g) }
	known, err := g.definitions()
	if err == nil {
		err = g.compilePatterns(known)
	}
	return errors.Join(keysErr, err)
}

func (g *grok) definitions() (named.Definitions, error) {
	known := named.Builtins(g.Names)
	for _, path := range g.PatternFiles {
		if path == "" {
			return nil, pipeline.KeyErrorf("pattern_files", "a path is empty; remove it")
		}
		if err := addFiles(known, path); err != nil {
			return nil, &pipeline.KeyError{Key: "pattern_files", Err: err}
		}
	}
	for name, text := range g.Definitions {
		known[name] = named.Definition{Text: strings.TrimSuffix(text, "\n")} // which a string of several lines ends in
	}
	return known, nil
}

func (g *grok) compilePatterns(known named.Definitions) error {
	if len(g.Patterns) == 0 {
		return pipeline.KeyErrorf("patterns", `it is empty; add one such as "%%{WORD:verb}"`)
	}
	if len(g.Patterns) > maxPatterns {
		return pipeline.KeyErrorf("patterns", "there are %d; the limit is %d", len(g.Patterns), maxPatterns)
	}
	var mistakes []error
	var patterns []*pattern.Pattern
	for i, text := range g.Patterns {
		p, err := compile(text, known, g.toHeaders, g.RegexTimeout)
		if err == nil && g.replacesText && !p.makesFields() {
			err = errNoFields
		}
		if err != nil {
			mistakes = append(mistakes, pipeline.KeyErrorf("patterns", "pattern %d: %w", i+1, err))
			continue
		}
		g.compiled = append(g.compiled, p)
		patterns = append(patterns, p.Pattern)
	}
	g.list = pattern.NewList(patterns...)
	return errors.Join(mistakes...)
}

func (g *grok) Intercept(_ context.Context, b *pipeline.Batch) error {
	w := g.workers.Get().(*worker)
	defer g.workers.Put(w)
	w.object = field.NewObject()
	defer w.object.Release()
	return g.Each(b, w.parse)
}
