package pattern

import "sync"

// List is patterns of which the first that matches counts. One pass over a text rules out all that cannot match, so a
// list is much faster than trying its patterns in turn. It is safe for concurrent use.
type List struct {
	patterns []*Pattern
	dfa      func() *dfa
}

// NewList returns a list of patterns, the preferred first.
func NewList(patterns ...*Pattern) *List {
	var programs []*program
	for _, p := range patterns {
		programs = append(programs, p.fast)
	}
	return &List{patterns: patterns, dfa: sync.OnceValue(func() *dfa { return newDFA(programs, false) })}
}

// ListMatcher is to a List what a Matcher is to a Pattern.
type ListMatcher struct {
	list     *List
	matchers []*Matcher
	winner   int // the pattern that matched the last text, or -1
}

// NewMatcher returns a matcher, which is worth keeping from one text to the next.
func (l *List) NewMatcher() *ListMatcher {
	m := &ListMatcher{list: l}
	for _, p := range l.patterns {
		m.matchers = append(m.matchers, p.NewMatcher())
	}
	return m
}

// Find returns the index of the first pattern that matches anywhere in text, and its match as Matcher.Find does.
// If none matches, they are -1 and nil. With an error, the index is that of the pattern that reached a limit.
func (m *ListMatcher) Find(text []byte) (index int, match []int, err error) {
	for i := m.firstCandidate(text); i < len(m.matchers); i++ {
		match, err = m.matchers[i].Find(text, 0)
		if match != nil || err != nil {
			m.winner = i
			return i, match, err
		}
	}
	m.winner = -1
	return -1, nil, nil
}

// firstCandidate skips patterns that cannot match. It spares the pass over the text if their literals alone lead to
// the last pattern, or to the one that is likely to match.
func (m *ListMatcher) firstCandidate(text []byte) int {
	patterns := m.list.patterns
	first := 0
	for ; first < len(patterns)-1 && first != m.winner; first++ {
		if containsAll(text, patterns[first].literals) {
			suspect, _ := m.list.dfa().scan(text, 0)
			if suspect < len(patterns) {
				m.matchers[suspect].missed = false
			}
			return max(first, suspect)
		}
	}
	return first
}
