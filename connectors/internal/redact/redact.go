// Package redact keeps an HTTP sink's secrets out of its errors. A server or a proxy may repeat any part of a
// request in its answer, as in "Cannot POST /hooks/KEY".
package redact

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
)

// minPart is the length from which a part of a URL is hidden by itself. Shorter ones are words such as "api".
const minPart = 8

// Redactor hides the secrets of one destination.
type Redactor struct{ replacer *strings.Replacer }

// New returns a Redactor for the user, path and query of a URL, and for the values of headers that hold secrets.
func New(u *url.URL, secrets ...pipeline.Secret) Redactor {
	password, _ := u.User.Password()
	texts := []string{u.Path, u.EscapedPath(), u.RawQuery, password}
	parts := []string{u.User.Username()}
	parts = append(parts, strings.Split(u.Path, "/")...)
	parts = append(parts, strings.Split(u.EscapedPath(), "/")...)
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		escaped := pair[strings.IndexByte(pair, '=')+1:]
		value, _ := url.QueryUnescape(escaped) // what has a bad escape is hidden as it was written
		parts = append(parts, escaped, value)
	}
	for _, secret := range secrets {
		parts = append(parts, string(secret))
		parts = append(parts, strings.Fields(string(secret))...) // "Bearer TOKEN"
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return len(text) <= len("/") })
	texts = append(texts, slices.DeleteFunc(parts, func(part string) bool { return len(part) < minPart })...)

	// A replacer prefers its earlier texts, and one secret may start with another.
	slices.SortFunc(texts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, text := range texts {
		pairs = append(pairs, text, pipeline.Secret(text).String())
	}
	return Redactor{strings.NewReplacer(pairs...)}
}

// Text returns what a server said, less the secrets.
func (r Redactor) Text(said string) string { return r.replacer.Replace(said) }

// TransportError returns an error of [net/http.Transport] that is safe to show. One for a malformed answer quotes
// that answer, so all from the first quotation mark on is private.
func (r Redactor) TransportError(err error) error {
	text := err.Error()
	quote := strings.IndexByte(text, '"')
	if quote < 0 {
		return err
	}
	return errors.New(text[:quote] + pipeline.Private(r.Text(text[quote:])))
}
