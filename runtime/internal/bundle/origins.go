package bundle

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/go-sourcemap/sourcemap"
)

// File is what the engine should call a bundle. Stack frames in any other file are the SDK's own.
const File = "<bundle>"

// frame matches a line of a stack trace: "at name (file:line:column)", "at file:line:column" or "at name (native)".
var frame = regexp.MustCompile(`(?m)\n( +at (?:.* \()?)(?:(<\w+>):(\d+):(\d+)|native)(\)?)$`)

// Origins leads from places in a bundle to those in its sources. It is safe for concurrent use.
type Origins struct {
	sourceMap func() (*sourcemap.Consumer, error)
}

// Origins reads the source map only when it is first needed.
func (b Bundle) Origins() Origins {
	return Origins{sync.OnceValues(func() (*sourcemap.Consumer, error) { return sourcemap.Parse("", []byte(b.SourceMap)) })}
}

// at returns "file:line", or "" if the place is not in the user's code. Lines count from 1, and columns from 0.
func (o Origins) at(line, column int) string {
	sourceMap, err := o.sourceMap()
	if err != nil {
		return ""
	}
	file, _, sourceLine, _, found := sourceMap.Source(line, column)
	if !found || strings.HasPrefix(file, hostNamespace+":") {
		return ""
	}
	return fmt.Sprintf("%s:%d", file, sourceLine)
}

// OfLine returns "file:line" for a line of the bundle, or "" if that is not the user's code.
func (o Origins) OfLine(line int) string { return o.at(line, math.MaxInt32) }

// Translate rewrites the stack traces in text to name the user's files and lines, and leaves out all other frames.
func (o Origins) Translate(text string) string {
	if !strings.Contains(text, "    at ") {
		return text
	}
	return frame.ReplaceAllStringFunc(text, func(match string) string {
		parts := frame.FindStringSubmatch(match)
		if parts[2] != File {
			return ""
		}
		line, _ := strconv.Atoi(parts[3]) // a number that is too large is on no line
		column, _ := strconv.Atoi(parts[4])
		origin := o.at(line, column-1)
		if origin == "" {
			return ""
		}
		return "\n" + parts[1] + origin + parts[5]
	})
}
