package expression

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

var errEmpty = errors.New(`the expression is empty; write one, such as body.status >= 500`)

// maxExcerpt bounds the characters of the expression that a mistake shows.
const maxExcerpt = 24

var (
	callsHMAC = regexp.MustCompile(`(?i)hmac\w*\s*\(`)
	// unquotedStart ends an excerpt before any text in quotes, which may come from a variable.
	unquotedStart = regexp.MustCompile("^[^\"'`\n]*")
	beforeKey     = regexp.MustCompile("[\"'`,]|\\blet\\b")
	quoted        = regexp.MustCompile(`"(\\.|[^"\\])*"`)
)

// mistake notes the first mistake, which is at a character of the source. It returns a node that stands in.
// A message must quote with %q whatever it takes from the source, so that a key can be left out.
func (c *compiler) mistake(at int, format string, args ...any) node {
	if c.err != nil {
		return constant(value{})
	}
	at = min(at, len(c.source))
	message := fmt.Sprintf(format, args...)
	excerpt := unquotedStart.FindString(string(c.source[at:min(at+maxExcerpt, len(c.source))]))
	excerpt = strings.TrimSpace(excerpt)
	switch {
	case c.mayHoldKey(at):
		c.err = fmt.Errorf("%s: %s", c.position(at), quoted.ReplaceAllString(message, "(hidden)"))
	case excerpt == "", callsHMAC.MatchString(string(c.source)):
		c.err = fmt.Errorf("%s: %s", c.position(at), message)
	default:
		c.err = fmt.Errorf("%s, at `%s`: %s", c.position(at), excerpt, message)
	}
	return constant(value{})
}

// mayHoldKey reports whether a character may be part of the key of an HMAC. A key with a quote in it ends its string
// early, and one may lack its quotes, so all that follows the first quote, comma or let is suspect.
func (c *compiler) mayHoldKey(at int) bool {
	upToHere := string(c.source[:min(at+1, len(c.source))])
	return callsHMAC.MatchString(string(c.source)) && beforeKey.MatchString(upToHere)
}

func (c *compiler) position(at int) string {
	lines := strings.Split(string(c.source[:at]), "\n")
	column := len([]rune(lines[len(lines)-1])) + 1
	if slices.Contains(c.source, '\n') {
		return fmt.Sprintf("line %d, column %d of the expression", len(lines), column)
	}
	return fmt.Sprintf("column %d of the expression", column)
}

// closest returns the name that was probably meant, or "".
func closest(typed string, names []string) (best string) {
	typed = strings.ToLower(strings.ReplaceAll(typed, "_", ""))
	least := min(2, len(typed)/3) + 1
	for _, name := range names {
		distance := levenshtein.ComputeDistance(typed, strings.ToLower(name))
		if distance < least {
			best = name
			least = distance
		}
	}
	return best
}
