package selectors

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

//go:embed rules.toml
var rulesSample string

// Rules is the selector type "rules": conditions choose the channels.
var Rules = pipeline.DefineSelector[rules]("rules", rulesSample)

type rules struct {
	document.Shared
	Rules   []rule   `toml:"rules,required" item:"rule"`
	Default []string `toml:"default"`
	Match   string   `toml:"match" default:"first" enum:"first,all"`
}

type rule struct {
	When     string   `toml:"when,required"`
	Channels []string `toml:"channels"`
	Optional []string `toml:"optional"`

	condition *expression.Expression
}

func (s *rules) Check(pipeline.Env) error {
	var mistakes []error
	for i := range s.Rules {
		if err := s.Rules[i].compile(); err != nil {
			mistakes = append(mistakes, pipeline.KeyErrorf("rules", "rule %d: %w", i+1, err))
		}
	}
	return errors.Join(mistakes...)
}

func (r *rule) compile() (err error) {
	if len(r.Channels)+len(r.Optional) == 0 {
		return errors.New(`it names no channel; add channels = ["name"], or drop such events with an interceptor`)
	}
	r.condition, err = expression.CompileCondition(r.When)
	return err
}

func (s *rules) Traits() pipeline.InterceptorTraits {
	return pipeline.InterceptorTraits{Routes: s.routes}
}

func (s *rules) routes() (required, optional []string) {
	required = slices.Clone(s.Default)
	for _, r := range s.Rules {
		required = append(required, r.Channels...)
		optional = append(optional, r.Optional...)
	}
	return required, optional
}

func (s *rules) Intercept(_ context.Context, b *pipeline.Batch) error {
	evaluator := expression.Evaluator{Lenient: true}
	for e := range b.All() {
		if err := s.choose(&evaluator, e); err != nil {
			e.Fail(err.Error())
		}
	}
	return nil
}

func (s *rules) choose(evaluator *expression.Evaluator, e pipeline.Event) error {
	matched := false
	for i := range s.Rules {
		r := &s.Rules[i]
		holds, err := evaluator.Test(r.condition, e)
		if err != nil {
			return fmt.Errorf("rule %d: %w", i+1, err)
		}
		if !holds {
			continue
		}
		matched = true
		route(e, r.Channels, r.Optional)
		if s.Match == "first" {
			break
		}
	}
	if !matched {
		route(e, s.Default, nil)
	}
	return nil
}
