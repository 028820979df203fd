package javaregex

import "strings"

const maxClassDepth = 16

// class rewrites a character class whose [ has been read. Unions and intersections, which Go lacks, become
// alternatives and lookahead.
func (r *rewriter) class(depth int) string {
	if depth > maxClassDepth {
		r.fail("character classes are nested too deeply")
	}
	negated := r.skip("^")
	var also, items string // lookahead for the earlier sides of &&, and the present side's plain members
	var nested []string
	side := func() string {
		if items != "" {
			nested = append(nested, "["+items+"]")
		}
		text := "(?:" + strings.Join(nested, "|") + ")"
		items = ""
		nested = nil
		return text
	}
	for first := true; r.err == nil && (first || !r.skip("]")); first = false {
		switch {
		case r.rest == "":
			r.fail("a [ is not closed")
		case r.flags.comments && r.take(comment) != "":
		case r.skip("&&"):
			also += "(?=" + side() + ")"
		case r.skip("["):
			nested = append(nested, r.class(depth+1))
		case r.skip(`\`):
			if text, isClass := r.classEscape(); isClass {
				nested = append(nested, text)
			} else {
				items += text
			}
		case r.rest[0] == ']', r.rest[0] == '^' && items == "":
			items += `\` + r.next()
		default:
			items += r.next()
		}
	}
	switch plain := also == "" && nested == nil; {
	case plain && negated:
		return "[^" + items + "]"
	case plain:
		return "[" + items + "]"
	case negated:
		return "(?:(?!" + also + side() + `)[\s\S])`
	}
	return "(?:" + also + side() + ")"
}
