package edit

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/expression"
)

var (
	// reference is what Logstash fills in within a text.
	reference  = regexp.MustCompile(`%\{([\pL_@\[+][^{}"]*)\}`)
	oneText    = regexp.MustCompile(`^("[^"]*"|'[^']*'|` + "`[^`]*`)$")
	identifier = regexp.MustCompile(`^[\pL_@][\pL\pN_]*$`)

	errReference = errors.New(`%{...} is not filled in here; write an expression, as in to = 'body.app + "-x"' or to = "[body.app, body.env]"`)
)

// checkReferences refuses Logstash's %{field} in the source of a value, which would be written as it is.
func checkReferences(source string) error {
	text := strings.TrimSpace(source)
	switch {
	case !reference.MatchString(text):
		return nil
	case oneText.MatchString(text):
		text = text[1 : len(text)-1]
	case strings.Contains(text, "("): // a function may look for that very text
		return nil
	case strings.ContainsAny(text, "\"'`"):
		return errReference
	}
	return fmt.Errorf(`%%{...} is not filled in here; write to = '%s', or "%%" + "{" for those very characters`, joinedParts(text))
}

// joinedParts returns the expression that gives what Logstash makes of a text.
func joinedParts(text string) string {
	var parts []string
	copied := 0
	for _, match := range reference.FindAllStringSubmatchIndex(text, -1) {
		operand := operandFor(text[match[2]:match[3]])
		switch {
		case match[0] > copied:
			parts = append(parts, strconv.Quote(text[copied:match[0]]))
		case len(parts) == 1: // two numbers would be added
			operand = "string(" + operand + ")"
		}
		parts = append(parts, operand)
		copied = match[1]
	}
	if copied < len(text) {
		parts = append(parts, strconv.Quote(text[copied:]))
	}
	return strings.Join(parts, " + ")
}

func operandFor(name string) string {
	if layout, isTime := strings.CutPrefix(name, "+"); isTime {
		return fmt.Sprintf("formatTime(eventTime(), %q)", strings.ReplaceAll(layout, "YYYY", "yyyy"))
	}
	if _, err := expression.ParsePlace(name); err == nil && name[0] != '[' {
		return name
	}
	operand := "body"
	if header, isHeader := strings.CutPrefix(name, "[@metadata]"); isHeader {
		operand = "headers"
		name = header
	}
	for part := range strings.SplitSeq(strings.Trim(name, "[]"), "][") {
		if identifier.MatchString(part) {
			operand += "." + part
		} else {
			operand += "[" + strconv.Quote(part) + "]"
		}
	}
	return operand
}
