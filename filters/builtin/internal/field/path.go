package field

import (
	"fmt"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

// ParsePath reads the value of a key that always means a field.
func ParsePath(text string) (document.Path, error) { return expression.ParseField(text) }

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
