package expression

import (
	"regexp"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/format/document"
)

var (
	onlyBrackets   = regexp.MustCompile(`^(\[[^\[\]"']*\])+$`)
	fieldSubscript = regexp.MustCompile(`\[(\d+\]|["'])`)
)

// ParseField reads the value of a key that always means a field. It takes a.b and [a][b], and what an expression would
// say: a[0], ["a.b"] and body.a. That last is the field a, unless the document has a field called body.
func ParseField(text string) (path document.Path, err error) {
	switch {
	case onlyBrackets.MatchString(text):
		return document.ParsePath(text)
	case fieldSubscript.MatchString(text):
		path, err = parseSubscripts(text)
	default:
		path, err = document.ParsePath(text)
	}
	if err == nil && path.Names()[0] == "body" {
		path = path.WithOptionalFirst()
	}
	return path, err
}

func parseSubscripts(text string) (document.Path, error) {
	root := "body."
	if strings.HasPrefix(text, "[") {
		root = "body"
	}
	place, err := ParsePlace(root + text)
	return place.Path, err
}
