package edit

import (
	"bytes"
	"strings"
)

// glob is a name in which * stands for any characters. It holds the text between the stars.
type glob [][]byte

// parseGlob takes a name that was in quotes as it is.
func parseGlob(name string, quoted bool) (g glob) {
	if quoted {
		return glob{[]byte(name)}
	}
	for part := range strings.SplitSeq(name, "*") {
		g = append(g, []byte(part))
	}
	return g
}

func (g glob) matches(name []byte) bool {
	if len(g) == 1 {
		return bytes.Equal(name, g[0])
	}
	rest, found := bytes.CutPrefix(name, g[0])
	for i := 1; found && i < len(g)-1; i++ {
		_, rest, found = bytes.Cut(rest, g[i])
	}
	return found && bytes.HasSuffix(rest, g[len(g)-1])
}
