package pattern

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Replacement is what takes the place of a match.
type Replacement []Piece

// Piece is a part of a replacement: literal text, then a group unless that is negative.
type Piece struct {
	Text  string
	Group int
}

var replacementToken = regexp.MustCompile(`(?s)\\.?|\$(?:\d|\{\w+\})?`)

// ParseReplacement reads Java's syntax, in which $1x is group 1 and an x. groups is [Pattern.Names].
func ParseReplacement(text string, groups []string) (pieces Replacement, err error) {
	for at := replacementToken.FindStringIndex(text); at != nil; at = replacementToken.FindStringIndex(text) {
		before := text[:at[0]]
		token := text[at[0]:at[1]]
		text = text[at[1]:]
		if len(token) == 1 {
			return nil, fmt.Errorf(`a lone %s; write \%[1]s for the character, and $1 or $${name} for a group`, token)
		}
		if token[0] == '\\' {
			pieces = append(pieces, Piece{before + token[1:], -1})
			continue
		}
		name := strings.Trim(token, "${}")
		group, err := strconv.Atoi(name)
		if err != nil {
			group = slices.Index(groups, name)
		}
		if group < 0 || group >= len(groups) {
			return nil, fmt.Errorf(`the pattern has no group %s; add it, or write \$ for a dollar sign`, name)
		}
		for token[1] != '{' && text != "" && text[0]-'0' <= 9 && group*10+int(text[0]-'0') < len(groups) {
			group = group*10 + int(text[0]-'0')
			text = text[1:]
		}
		pieces = append(pieces, Piece{before, group})
	}
	return append(pieces, Piece{text, -1}), nil
}
