package match

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/regex"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/pattern"
)

var (
	errTooLarge = fmt.Errorf("the replacements add more than max_growth to the body, or take it past %d MiB; "+
		"correct the pattern, or raise max_growth", pipeline.MaxEventBytes>>20)
	errEncoding = errors.New("the body or the replacement does not fit the encoding")
)

type replace struct {
	search
	Replacement string         `toml:"replacement"`
	Encoding    string         `toml:"encoding" default:"UTF-8"`
	MaxGrowth   pipeline.Bytes `toml:"max_growth" default:"4MiB" min:"1KiB" max:"128MiB"`

	replacement pattern.Replacement
	charset     encoding.Encoding // nil for UTF-8
}

func (r *replace) Check(env pipeline.Env) (err error) {
	var mistakes []error
	if !strings.EqualFold(r.Encoding, "UTF-8") {
		r.charset, _ = ianaindex.IANA.Encoding(r.Encoding)
		if r.charset == nil {
			mistakes = append(mistakes, pipeline.KeyErrorf("encoding",
				`unknown encoding %q; use a name such as "UTF-8", "ISO-8859-1", "GBK" or "UTF-16LE"`, r.Encoding))
		}
	}
	if err := r.search.Check(env); err != nil {
		mistakes = append(mistakes, err)
	} else if r.replacement, err = pattern.ParseReplacement(r.Replacement, r.re.Names()); err != nil {
		mistakes = append(mistakes, &pipeline.KeyError{Key: "replacement", Err: err})
	}
	return errors.Join(mistakes...)
}

// Open says so if the config expects events that fail to go on.
func (r *replace) Open(_ context.Context, env pipeline.Env) error {
	if r.FailureHeader != "" {
		env.Log.Warn("failure_header is ignored: an event that fails becomes a dead letter, so that it cannot go on unmasked")
	}
	return nil
}

func (r *replace) Intercept(_ context.Context, b *pipeline.Batch) error {
	var rewriter regex.Rewriter
	var deadLetter failure.Policy // whatever the config says: the text that was to be replaced may be a secret
	return deadLetter.Each(b, func(e pipeline.Event) error {
		if e.Body() == nil {
			return nil
		}
		text, err := r.decode(e.Body())
		if err != nil {
			return err
		}
		limit := min(len(text)+int(r.MaxGrowth), pipeline.MaxEventBytes)
		replaced, err := rewriter.ReplaceAll(text, r.re, r.replacement, limit)
		if errors.Is(err, regex.ErrTooLong) {
			return errTooLarge
		}
		if replaced == nil {
			return err
		}
		body, err := r.encode(replaced, text, e.Body())
		if err == nil {
			e.SetBody(body)
		}
		return err
	})
}

// MarkFailure lets no event go on unmasked.
func (*replace) MarkFailure(pipeline.Event, string) bool { return false }

// decode refuses a body with bytes that are not of the encoding, since they can hide a match.
func (r *replace) decode(body []byte) ([]byte, error) {
	if r.charset == nil {
		return body, nil
	}
	text, err := r.charset.NewDecoder().Bytes(body)
	if err != nil || bytes.Contains(text, []byte("\uFFFD")) && !r.encodesAs(text, body) {
		return nil, errEncoding
	}
	return text, nil
}

// encode refuses to replace a body that would not come back from its text as it was.
func (r *replace) encode(replaced, text, body []byte) ([]byte, error) {
	if r.charset == nil {
		return replaced, nil
	}
	encoded, err := r.charset.NewEncoder().Bytes(replaced)
	if err != nil || !r.encodesAs(text, body) {
		return nil, errEncoding
	}
	return encoded, nil
}

func (r *replace) encodesAs(text, body []byte) bool {
	again, err := r.charset.NewEncoder().Bytes(text)
	return err == nil && bytes.Equal(again, body)
}
