package parse

import (
	"cmp"
	"slices"
	"unicode"
)

// Range is the characters from Lo to Hi, with both.
type Range struct{ Lo, Hi rune }

// Set is a set of characters, as sorted ranges that do not touch. It never changes once it is made.
type Set []Range

func newSet(ranges ...Range) Set {
	sorted := slices.SortedFunc(slices.Values(ranges), func(a, b Range) int { return cmp.Compare(a.Lo, b.Lo) })
	var set Set
	for _, r := range sorted {
		last := len(set) - 1
		if last >= 0 && r.Lo <= set[last].Hi+1 {
			set[last].Hi = max(set[last].Hi, r.Hi)
		} else {
			set = append(set, r)
		}
	}
	return set
}

// between makes a set from pairs of first and last characters, such as "azAZ".
func between(pairs string) Set { return fromPairs([]rune(pairs)) }

func fromPairs(pairs []rune) Set {
	var ranges []Range
	for pair := range slices.Chunk(pairs, 2) {
		ranges = append(ranges, Range{pair[0], pair[1]})
	}
	return newSet(ranges...)
}

func fromTables(tables ...*unicode.RangeTable) Set {
	var ranges []Range
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			ranges = append(ranges, Range{lo, hi})
			return
		}
		for r := lo; r <= hi; r += stride {
			ranges = append(ranges, Range{r, r})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return newSet(ranges...)
}

func single(r rune) Set { return Set{{r, r}} }

// Has reports whether r is in s.
func (s Set) Has(r rune) bool {
	i, _ := slices.BinarySearchFunc(s, r, func(x Range, r rune) int { return cmp.Compare(x.Hi, r) })
	return i < len(s) && s[i].Lo <= r
}

func (s Set) union(other Set) Set { return newSet(slices.Concat(s, other)...) }

func (s Set) intersect(other Set) Set { return s.negate().union(other.negate()).negate() }

func (s Set) negate() Set {
	var gaps Set
	next := rune(0)
	for _, r := range s {
		if r.Lo > next {
			gaps = append(gaps, Range{next, r.Lo - 1})
		}
		next = r.Hi + 1
	}
	if next <= unicode.MaxRune {
		gaps = append(gaps, Range{next, unicode.MaxRune})
	}
	return gaps
}

func (s Set) negateIf(negated bool) Set {
	if negated {
		return s.negate()
	}
	return s
}

// fold adds the other letter cases of each character.
func (s Set) fold() Set {
	lastCased := rune(unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi)
	ranges := slices.Clone(s)
	for _, span := range s {
		for r := span.Lo; r <= min(span.Hi, lastCased); r++ {
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				ranges = append(ranges, Range{other, other})
			}
		}
	}
	return newSet(ranges...)
}
