package parse

import (
	"strings"
	"sync"
	"unicode"
)

var (
	anyChar     = Set{{0, unicode.MaxRune}}
	notLineFeed = single('\n').negate()
	re2Space    = between("\t\n\f\r  ")
	lineBreaks  = between("\n\r\u0085\u0085\u2028\u2029")
)

// asciiClasses are POSIX's classes, such as [:alpha:], within ASCII.
var asciiClasses = map[string]Set{
	"alnum":  between("09AZaz"),
	"alpha":  between("AZaz"),
	"ascii":  between("\x00\x7f"),
	"blank":  between("\t\t  "),
	"cntrl":  between("\x00\x1f\x7f\x7f"),
	"digit":  between("09"),
	"graph":  between("!~"),
	"lower":  between("az"),
	"print":  between(" ~"),
	"punct":  between("!/:@[`{~"),
	"space":  between("\t\r  "),
	"upper":  between("AZ"),
	"word":   between("09AZ__az"),
	"xdigit": between("09AFaf"),
}

// unicodeClasses are the same classes as Ruby has them, for all scripts.
var unicodeClasses = sync.OnceValue(func() map[string]Set {
	lower := fromTables(unicode.Ll, unicode.Other_Lowercase)
	upper := fromTables(unicode.Lu, unicode.Other_Uppercase)
	alpha := fromTables(unicode.L, unicode.Nl, unicode.Other_Alphabetic).union(lower).union(upper)
	graph := fromTables(unicode.White_Space, unicode.Cc, unicode.Cs, unicode.Cn).negate()
	return map[string]Set{
		"alnum":  alpha.union(fromTables(unicode.Nd)),
		"alpha":  alpha,
		"ascii":  asciiClasses["ascii"],
		"blank":  fromTables(unicode.Zs).union(single('\t')),
		"cntrl":  fromTables(unicode.Cc),
		"digit":  fromTables(unicode.Nd),
		"graph":  graph,
		"lower":  lower,
		"print":  graph.union(fromTables(unicode.Zs)),
		"punct":  fromTables(unicode.P).union(asciiClasses["punct"]),
		"space":  fromTables(unicode.White_Space),
		"upper":  upper,
		"word":   alpha.union(fromTables(unicode.M, unicode.Nd, unicode.Pc)),
		"xdigit": asciiClasses["xdigit"],
	}
})

// extendedWord is what \b takes for part of a word in an RE2 expression that is not Standard.
var extendedWord = sync.OnceValue(func() Set {
	return fromTables(unicode.L, unicode.Mn, unicode.Nd, unicode.Pc, unicode.Join_Control)
})

// propertyTables has Unicode's categories, scripts and properties, by loose name.
var propertyTables = sync.OnceValue(func() map[string]*unicode.RangeTable {
	tables := map[string]*unicode.RangeTable{}
	for alias, name := range unicode.CategoryAliases {
		tables[looseName(alias)] = unicode.Categories[name]
	}
	for _, family := range []map[string]*unicode.RangeTable{unicode.Properties, unicode.Scripts, unicode.Categories} {
		for name, table := range family {
			tables[looseName(name)] = table
		}
	}
	return tables
})

var separators = strings.NewReplacer(" ", "", "_", "", "-", "")

func looseName(name string) string { return strings.ToLower(separators.Replace(name)) }

// property returns the set that \p{name} stands for, or nil.
func property(name string) Set {
	name = looseName(name)
	if table := propertyTables()[name]; table != nil {
		return fromTables(table)
	}
	switch name {
	case "any":
		return anyChar
	case "assigned":
		return fromTables(unicode.Cn).negate()
	case "alphabetic", "lowercase", "uppercase":
		name = name[:len("alpha")]
	}
	return unicodeClasses()[name]
}
