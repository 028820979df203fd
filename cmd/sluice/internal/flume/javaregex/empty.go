package javaregex

import (
	"regexp/syntax"
	"slices"
)

// ForEveryMatch returns the pattern to use where every match matters, as in a replacement. Java finds an empty match
// right after another match, so that (.*) matches "a" twice. Only Sluice's backtracking engine does the same, and
// adding an empty lookahead selects that engine.
func (p Pattern) ForEveryMatch() string {
	if re, err := syntax.Parse(p.Text, syntax.Perl); err == nil && mayBeEmpty(re) && mayConsume(re) {
		return "(?=)" + p.Text
	}
	return p.Text
}

// mayBeEmpty reports whether re can match nothing, anywhere but at the start.
func mayBeEmpty(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpStar, syntax.OpQuest:
		return true
	case syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, mayBeEmpty)
	case syntax.OpRepeat:
		return re.Min == 0 || mayBeEmpty(re.Sub[0])
	}
	return re.Op != syntax.OpBeginText && !isCharacter(re) &&
		!slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !mayBeEmpty(sub) })
}

func mayConsume(re *syntax.Regexp) bool {
	return isCharacter(re) || slices.ContainsFunc(re.Sub, mayConsume)
}

func isCharacter(re *syntax.Regexp) bool {
	return slices.Contains([]syntax.Op{syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL}, re.Op)
}
