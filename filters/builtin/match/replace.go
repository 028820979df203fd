package match

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/sluice-stream/sluice/filters/builtin/internal/regex"
	"github.com/sluice-stream/sluice/pipeline"
)

var (
	errTooLarge = fmt.Errorf("the replacements make the body larger than %d MiB", pipeline.MaxEventBytes>>20)
	errEncoding = errors.New("the body or the replacement does not fit the encoding")
)

type replace struct {
	search
	Replacement string `toml:"replacement"`
	Encoding    string `toml:"encoding" default:"UTF-8"`

	pieces  []piece
	charset encoding.Encoding // nil for UTF-8
}

// piece is literal text, then a group unless that is negative.
type piece struct {
	text  string
	group int
}

func (r *replace) Check(env pipeline.Env) (err error) {
	var mistakes []error
	if !strings.EqualFold(r.Encoding, "UTF-8") {
		if r.charset, _ = ianaindex.IANA.Encoding(r.Encoding); r.charset == nil {
			mistakes = append(mistakes, pipeline.KeyErrorf("encoding",
				`unknown encoding %q; use a name such as "UTF-8", "ISO-8859-1", "GBK" or "UTF-16LE"`, r.Encoding))
		}
	}
	if err := r.search.Check(env); err != nil {
		mistakes = append(mistakes, err)
	} else if r.pieces, err = parseReplacement(r.Replacement, r.re.Names()); err != nil {
		mistakes = append(mistakes, &pipeline.KeyError{Key: "replacement", Err: err})
	}
	return errors.Join(mistakes...)
}

var special = regexp.MustCompile(`(?s)\\.?|\$(?:\d|\{\w+\})?`)

// parseReplacement reads Java's syntax, in which $1x is group 1 and an x.
func parseReplacement(text string, groups []string) (pieces []piece, err error) {
	for at := special.FindStringIndex(text); at != nil; at = special.FindStringIndex(text) {
		before, token := text[:at[0]], text[at[0]:at[1]]
		text = text[at[1]:]
		if len(token) == 1 {
			return nil, fmt.Errorf(`a lone %s; write \%[1]s for the character, and $1 or $${name} for a group`, token)
		}
		if token[0] == '\\' {
			pieces = append(pieces, piece{before + token[1:], -1})
			continue
		}
		name := strings.Trim(token, "${}")
		group, err := strconv.Atoi(name)
		if err != nil {
			group = slices.Index(groups, name)
		}
		if group < 0 || group >= len(groups) {
			return nil, fmt.Errorf(`the pattern has no group %s; add it, or write \$ for a dollar sign`, name)
		}
		for token[1] != '{' && text != "" && text[0]-'0' <= 9 && group*10+int(text[0]-'0') < len(groups) {
			group, text = group*10+int(text[0]-'0'), text[1:]
		}
		pieces = append(pieces, piece{before, group})
	}
	return append(pieces, piece{text, -1}), nil
}

func (r *replace) Intercept(_ context.Context, b *pipeline.Batch) error {
	w := &rewriter{pieces: r.pieces, out: make([]byte, 0, 512)}
	found := w.replace
	r.Each(b, func(e pipeline.Event) (err error) {
		if w.text = e.Body(); w.text == nil {
			return nil
		}
		if r.charset != nil {
			if w.text, err = r.charset.NewDecoder().Bytes(w.text); err != nil {
				return errEncoding
			}
		}
		w.out, w.copied, w.matched = w.out[:0], 0, false
		if err := r.re.Each(w.text, found); err != nil || !w.matched {
			return err
		}
		if w.out = append(w.out, w.text[w.copied:]...); len(w.out) > pipeline.MaxEventBytes {
			return errTooLarge
		}
		if r.charset != nil {
			return r.setEncoded(e, w.text, w.out)
		}
		e.SetBody(w.out)
		return nil
	})
	return nil
}

// setEncoded refuses a body that decoding has damaged.
func (r *replace) setEncoded(e pipeline.Event, before, after []byte) error {
	if again, err := r.charset.NewEncoder().Bytes(before); err != nil || !bytes.Equal(again, e.Body()) {
		return errEncoding
	}
	body, err := r.charset.NewEncoder().Bytes(after)
	if err != nil {
		return errEncoding
	}
	e.SetBody(body)
	return nil
}

// rewriter builds one new body at a time.
type rewriter struct {
	pieces    []piece
	text, out []byte
	copied    int
	matched   bool
}

func (w *rewriter) replace(match []int) {
	if len(w.out) > pipeline.MaxEventBytes {
		return
	}
	w.out = append(w.out, w.text[w.copied:match[0]]...)
	w.copied, w.matched = match[1], true
	for _, p := range w.pieces {
		if w.out = append(w.out, p.text...); p.group >= 0 {
			w.out = append(w.out, regex.Group(w.text, match, p.group)...)
		}
	}
}
