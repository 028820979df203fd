package pattern

import "errors"

// stage is one of the ways to search that the package's comment describes.
type stage uint8

const (
	fastStage stage = iota
	memoStage
	lockstepStage
)

// errNextStage ends a stage that has reached its limit, if another can take over.
var errNextStage = errors.New("the stage gives up")

// Matcher holds the memory of a search, for one goroutine at a time. Once warm, it allocates nothing.
type Matcher struct {
	pattern *Pattern
	// missed is set if the last search found nothing. The next then starts with the checks that rule a match out.
	missed bool

	// These last for all searches in one text.
	text    []byte
	stage   stage
	program *program
	budget  budget
	memo    memo

	// These last for one search.
	from     int
	slots    []int
	stack    []frame
	runs     []run
	lockstep lockstep
	tracker  *tracker // set by Explain
}

// NewMatcher returns a matcher, which is worth keeping from one text to the next.
func (p *Pattern) NewMatcher() *Matcher { return &Matcher{pattern: p} }

// Match reports whether the pattern matches anywhere in text. It fails as Find does.
func (m *Matcher) Match(text []byte) (bool, error) {
	match, err := m.Find(text, 0)
	return match != nil, err
}

// Find returns the first match that starts at or after from, or nil. The text before from still counts for ^, \b and
// lookbehind. A match is a start and an end offset for each group, or -1 and -1 for a group that took no part. It is
// valid until the matcher's next search. Find fails only past a limit, with an error that does not quote the text.
func (m *Matcher) Find(text []byte, from int) ([]int, error) {
	m.begin(text)
	match, err := m.search(from)
	m.missed = match == nil
	m.end()
	return match, err
}

// Each calls more for every match, which it must not keep, until that returns false. The searches share their limits.
// An empty match just after another counts, as in Ruby and Java, unless package regexp accepts the expression.
func (m *Matcher) Each(text []byte, more func(match []int) bool) error {
	m.begin(text)
	defer m.end()
	lastEnd := -1
	for from := 0; from <= len(text); {
		match, err := m.search(from)
		if match == nil {
			m.missed = lastEnd < 0
			return err
		}
		counts := match[1] > lastEnd || !m.pattern.tree.Standard
		lastEnd = match[1]
		from = max(lastEnd, match[0]+1)
		if counts && !more(match) {
			break
		}
		m.budget.left -= m.memo.forget(lastEnd)
	}
	return nil
}

func (m *Matcher) begin(text []byte) {
	m.text = text
	m.budget = budget{}
	m.enter(m.pattern.firstStage)
}

func (m *Matcher) enter(s stage) {
	m.stage = s
	if s == fastStage {
		m.program = m.pattern.fast
	} else {
		m.program = m.pattern.plain()
	}
	m.memo.reset(m.program.memoRows, len(m.text))
	m.budget.used = 0
}

// end lets go of the text, and of the memory that only a rare text needs.
func (m *Matcher) end() {
	m.text = nil
	if cap(m.stack) > keptFrames {
		m.stack = nil
	}
	if cap(m.memo.bits) > keptMemoWords {
		m.memo.bits = nil
	}
}

func (m *Matcher) search(from int) ([]int, error) {
	m.from = from
	for {
		m.slots = resize(m.slots, m.program.slots, -1)
		m.runs = resize(m.runs, m.program.runs, run{})
		found, err := m.searchInStage()
		switch {
		case found:
			return m.slots[:2*len(m.pattern.tree.Names)], nil
		case err == nil || !errors.Is(err, errNextStage):
			return nil, err
		}
		m.enter(m.stage + 1)
	}
}

// searchInStage tries each start in turn. It may try the first before it checks whether there can be a match at all.
func (m *Matcher) searchInStage() (bool, error) {
	starts := &m.pattern.starts
	start := starts.next(m.text, m.from)
	if start >= 0 && m.triesAtOnce() {
		found, err := m.attempt(start)
		if found || err != nil {
			return found, err
		}
		start = m.nextStart(start)
	}
	start = m.skipHopeless(start)
	if start >= 0 && m.stage == lockstepStage {
		return m.searchInLockstep(start)
	}
	for ; start >= 0; start = m.nextStart(start) {
		found, err := m.attempt(start)
		if found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// triesAtOnce reports whether a match is likely, and a failed attempt is sure to be cheap.
func (m *Matcher) triesAtOnce() bool {
	const shortText = 2048
	return !m.missed && m.stage == fastStage && len(m.text) <= shortText && !m.program.readsGroups
}

func (m *Matcher) nextStart(failed int) int {
	starts := &m.pattern.starts
	pos := failed + 1
	if starts.leadingRun >= 0 && m.stage == fastStage {
		pos = max(pos, m.runs[starts.leadingRun].end)
	}
	return starts.next(m.text, pos)
}

// skipHopeless returns start, or a later one, or -1 if there can be no match.
func (m *Matcher) skipHopeless(start int) int {
	if start < 0 || !containsAll(m.text[start:], m.pattern.literals) {
		return -1
	}
	if m.pattern.dfa == nil {
		return start
	}
	dfa := m.pattern.dfa()
	for start >= 0 {
		suspect, end := dfa.scan(m.text, start)
		if suspect == 0 {
			break
		}
		start = m.pattern.starts.next(m.text, end)
	}
	return start
}

// resize returns n copies of value, in the memory of s if that is enough.
func resize[T any](s []T, n int, value T) []T {
	if cap(s) < n {
		s = make([]T, n)
	}
	s = s[:n]
	for i := range s {
		s[i] = value
	}
	return s
}
