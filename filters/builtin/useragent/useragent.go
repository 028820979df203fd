// Package useragent names the browser, operating system and device of a User-Agent header.
package useragent

import (
	"context"
	_ "embed" // for the sample

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

//go:embed sample.toml
var sample string

// Interceptor is the type user_agent.
var Interceptor = pipeline.DefineInterceptor[userAgent]("user_agent", sample)

type userAgent struct {
	field.Parser
	failure.Policy

	classifier *classifier
}

func (u *userAgent) Check(pipeline.Env) (err error) {
	if err := u.PrepareBeside([]string{"original"}, "user_agent"); err != nil {
		return err
	}
	u.classifier, err = sharedClassifier()
	return err
}

func (u *userAgent) Intercept(_ context.Context, b *pipeline.Batch) error {
	var scratch []byte
	keepsOriginal := u.ReplacesInput()
	return u.Each(b, func(e pipeline.Event) error {
		text, err := u.ReadOptional(e)
		if len(text) == 0 {
			return err
		}
		object, err := u.classifier.describe(text)
		if err != nil {
			return err
		}
		if keepsOriginal {
			scratch = append(scratch[:0], `{"original":`...)
			scratch = jsonscan.AppendQuote(scratch, text)
			scratch = append(scratch, ',')
			scratch = append(scratch, object[1:]...)
			object = scratch
		}
		return u.Write(e, object)
	})
}
