package edit

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// A pattern for text often finds a value by its name, as "password":"[^"]*" does. In a JSON body no single value matches it.

var (
	// crossesColon matches a pattern that can lead from a name to its value: one with a quote, a colon that is not that of
	// a group, \W, or a word and then any characters.
	crossesColon = regexp.MustCompile(`"|\\x22|\\W|(^|[^?\[a-z]|[^(]\?|[a-z]{2}):|[a-zA-Z]{2}\)?\.[*+{]`)
	looksBehind  = regexp.MustCompile(`\(\?<=|\\K`)
	// opensMembers matches a pattern for a name whose value is an object or an array.
	opensMembers = regexp.MustCompile(`"(\\s| )?[*?]?:(\\s| )?[*?]?(\\\[|\\?\{)`)

	errOpensMembers = errors.New(`pattern: in a JSON body it cannot match a whole object or array; name the field, as in ` +
		`{ mask = "body.**.cards" }, or use search_replace for text`)
)

// maskNamed tries the pattern on a scalar together with the names before it. The scalar is text[start:end], and text
// reaches from the scalar before it to the byte after it. The result is the scalar's replacement, or nil.
func (m *masker) maskNamed(ed *editor, text []byte, start, end int) (document.Value, error) {
	content := start
	if text[start] == '"' {
		content++
	}
	found := false
	err := m.pattern.Each(text, func(match []int) bool {
		found = match[1] > content && match[0] < end && (match[0] < start || m.looksBehind && match[0] == content)
		return !found
	})
	if err != nil || !found {
		return nil, err
	}
	rewritten, err := m.maskText(ed, text)
	if err != nil {
		return nil, err
	}
	value, sameBefore := bytes.CutPrefix(rewritten, text[:start])
	value, sameAfter := bytes.CutSuffix(value, text[end:])
	switch {
	case sameBefore && sameAfter && jsonscan.Valid(value):
		return bytes.TrimSpace(value), nil
	case bytes.ContainsAny(m.text, `"$`): // it was written to stand for the name too
		return document.Value(`"` + defaultMask + `"`), nil
	}
	return m.quoted, nil
}
