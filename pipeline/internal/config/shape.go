package config

import (
	"fmt"
	"strings"
)

var (
	errTooDeep = fmt.Errorf("tables or arrays are nested more than %d deep; look for a missing ] or }", maxNesting)
	errLongKey = fmt.Errorf("a key, with the names of the tables around it, is longer than the limit of %d bytes", maxKeyBytes)
)

// extent is the size of a dotted key.
type extent struct{ bytes, dots int }

func (e extent) plus(other extent) extent { return extent{e.bytes + other.bytes, e.dots + other.dots} }

// checkShape refuses text that would cost the TOML parser quadratic time or a huge stack. The parser spells out the
// whole path of every key, so that path must be short. Mistakes of syntax are left to it.
func checkShape(text string) error {
	var (
		header   extent   // of the latest [table]
		open     []extent // the path that leads to each open bracket
		path     extent   // of the value being read
		word     extent   // since the last punctuation
		assigned bool     // the line has had an =, so a bracket opens an array and no header
	)
	around := func() extent {
		if len(open) == 0 {
			return header
		}
		return open[len(open)-1]
	}
	for text != "" {
		c := text[0]
		length := tokenLength(text)
		text = text[length:]
		switch c {
		case ' ', '\t', '\r', '#':
			continue
		case '=':
			assigned = true
			path = around().plus(word)
		case '[', '{':
			open = append(open, path)
		case ']', '}':
			if !assigned && word.bytes > 0 {
				header = word
			}
			open = open[:max(len(open)-1, 0)]
		case ',':
			path = around()
		case '\n':
			assigned = assigned && len(open) > 0
		case '.':
			word.dots++
			fallthrough
		default:
			word.bytes += length
			if word.dots > maxNesting {
				return errTooDeep
			}
			continue
		}
		word = extent{}
		if len(open)+path.dots > maxNesting {
			return errTooDeep
		}
		if max(header.bytes, path.bytes) > maxKeyBytes {
			return errLongKey
		}
	}
	return nil
}

// tokenLength returns the length of the string or comment that starts text, or else 1.
func tokenLength(text string) int {
	quote := text[:1]
	switch {
	case quote == "#":
		comment, _, _ := strings.Cut(text, "\n")
		return len(comment)
	case quote != `"` && quote != "'":
		return 1
	case strings.HasPrefix(text, `"""`), strings.HasPrefix(text, "'''"):
		quote = text[:3]
	}
	for i := len(quote); i < len(text); i++ {
		switch {
		case text[i] == '\\' && quote[0] == '"':
			i++
		case text[i] == '\n' && len(quote) == 1:
			return i
		case !strings.HasPrefix(text[i:], quote):
		case len(quote) == 1:
			return i + 1
		default: // the text may itself end in quotes
			return len(text) - len(strings.TrimLeft(text[i:], quote[:1]))
		}
	}
	return len(text)
}
