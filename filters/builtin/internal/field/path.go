package field

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

var (
	logstashPath = regexp.MustCompile(`^(\[[^\[\]"']*\])+$`)
	subscript    = regexp.MustCompile(`\[(\d+\]|["'])`)
)

// ParsePath reads the value of a key that always means a field. It takes a.b and [a][b], and what an expression would
// say: a[0], ["a.b"] and body.a. That last is the field a, unless the document has a field called body.
func ParsePath(text string) (path document.Path, err error) {
	switch {
	case logstashPath.MatchString(text):
		return document.ParsePath(text)
	case subscript.MatchString(text):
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
	place, err := expression.ParsePlace(root + text)
	return place.Path, err
}

// missingField is the failure of an event that lacks the field that from_field names.
func missingField(path string) error {
	advice := ""
	switch {
	case path == "body", path == "text":
		advice = "; to read the whole body, leave from_field out"
	case strings.HasPrefix(path, "headers."), strings.HasPrefix(path, "headers["):
		advice = "; to read a header, set from_header"
	}
	return fmt.Errorf("the body has no field %q%s", path, advice)
}
