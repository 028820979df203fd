package document

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// ErrBroken is what [Breakage] wraps.
var ErrBroken = errors.New("the body starts like JSON, but is not valid JSON")

// maxOpening bounds the bytes that [StartsLikeJSON] reads after the opening brackets.
const maxOpening = 256

// firstName matches the inside of braces that have a name in quotes of either kind, or a bare one with a colon.
var firstName = regexp.MustCompile(`^[^}]*(["']|\pL\w*\s*:\D)|^[\pL_$@][\w.-]*\s*:`)

// StartsLikeJSON tells an object, or an array of objects or strings, from a line like "[INFO] done" or "{main} started".
// The JSON may be cut short or mistyped.
func StartsLikeJSON(body []byte) bool {
	body = bytes.TrimSpace(format.TrimBOM(body))
	if len(body) == 0 || body[0] != '{' && body[0] != '[' {
		return false
	}
	rest := bytes.TrimLeft(body, "[{}, \t\r\n")
	opening := bytes.TrimSpace(body[:len(body)-len(rest)])
	inObject := opening[len(opening)-1] == '{'
	if len(rest) == 0 {
		return inObject
	}
	return rest[0] == '"' || inObject && firstName.Match(rest[:min(len(rest), maxOpening)])
}

// Breakage says where a body that [Of] has refused stops being JSON. It returns nil if the body is plain text.
func Breakage(body []byte) error {
	if !StartsLikeJSON(body) {
		return nil
	}
	start := jsonscan.SkipSpace(body, len(body)-len(format.TrimBOM(body)))
	end, err := jsonscan.SkipValue(body, start, jsonscan.MaxDepth)
	switch {
	case err == nil:
		return fmt.Errorf("%w: more text follows its end, at byte %d", ErrBroken, end)
	case errors.Is(err, jsonscan.ErrTruncated):
		return fmt.Errorf("%w: it is cut short after byte %d", ErrBroken, len(body))
	case errors.Is(err, jsonscan.ErrTooDeep):
		return fmt.Errorf("%w: it is nested more than %d levels deep", ErrBroken, jsonscan.MaxDepth)
	}
	return fmt.Errorf("%w: it breaks at byte %d", ErrBroken, end+1)
}
