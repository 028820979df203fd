package pattern

import "github.com/sluice-stream/sluice/pipeline/pattern/internal/parse"

// run is the ends that a span has tried within one run of its class: from start up to end, which is past the last.
// The span need not try them again, however it gets there. That keeps a pattern with many .* linear.
type run struct{ start, end int }

// span returns the first end to try for a span that starts at pos, or -1. It leaves a frame if there are others.
func (m *Matcher) span(in *inst, pos int) int {
	if in.class.asciiOnly && in.run < 0 && in.greed != lazy {
		longest := in.class.pass(m.text[:pos+min(in.max, len(m.text)-pos)], pos)
		m.scanned(longest - pos)
		return m.longestFirst(in, pos+in.min, longest)
	}
	shortest, count := in.class.skip(m.text, pos, in.min)
	m.scanned(count)
	switch {
	case count < in.min:
		return -1
	case in.max != parse.Unbounded:
		longest, _ := in.class.skip(m.text, shortest, in.max-in.min)
		m.scanned(longest - shortest)
		return m.longestFirst(in, shortest, longest)
	case in.run >= 0 && m.runs[in.run].start <= shortest && shortest < m.runs[in.run].end:
		return -1
	case in.greed == lazy:
		return m.shortestFirst(in, shortest, shortest)
	}
	limit := m.untriedLimit(in, shortest)
	longest := in.class.skipAll(m.text[:min(limit, len(m.text))], shortest)
	if !in.class.hasAll {
		m.scanned(longest - shortest)
	}
	m.remember(in, shortest, longest, limit)
	if longest < limit {
		return m.longestFirst(in, shortest, longest)
	}
	if in.greed == possessive { // its only end is among those tried
		return -1
	}
	return m.giveBack(in, shortest, limit-1)
}

// resumeSpan returns the next end to try after one that failed, or -1.
func (m *Matcher) resumeSpan(in *inst, shortest, failed int) int {
	if in.greed == greedy {
		return m.giveBack(in, shortest, failed-1)
	}
	width := in.class.widthAt(m.text, failed)
	if width == 0 {
		m.remember(in, shortest, failed, m.untriedLimit(in, shortest))
		return -1
	}
	return m.shortestFirst(in, shortest, failed+width)
}

func (m *Matcher) longestFirst(in *inst, shortest, longest int) int {
	switch {
	case longest < shortest:
		return -1
	case in.greed == greedy:
		return m.giveBack(in, shortest, longest)
	case in.follow.has[byteAt(m.text, longest)]:
		return longest
	}
	return -1
}

// giveBack returns the last end, from longest down to shortest, at which what follows can start.
func (m *Matcher) giveBack(in *inst, shortest, longest int) int {
	text := m.text
	for end := longest; end >= shortest; end-- {
		if in.follow.has[byteAt(text, end)] && isBoundary(text, end) {
			m.scanned(longest - end)
			if end > shortest {
				m.push(in, end, shortest)
			}
			return end
		}
	}
	m.scanned(longest - shortest)
	return -1
}

// shortestFirst returns the first end, from pos on, at which what follows can start.
func (m *Matcher) shortestFirst(in *inst, shortest, pos int) int {
	limit := m.untriedLimit(in, shortest)
	text := m.text[:min(limit, len(m.text))]
	end := pos
	if in.class.hasAll && in.follow.only >= 0 && pos < limit {
		end = indexOrEnd(text, pos, in.follow.only)
	}
	for end < limit && !in.follow.has[byteAt(text, end)] {
		width := in.class.widthAt(text, end)
		if width == 0 {
			break
		}
		end += width
	}
	m.scanned(end - pos)
	if end < limit && in.follow.has[byteAt(text, end)] {
		m.push(in, end, shortest)
		return end
	}
	m.remember(in, shortest, end, limit)
	return -1
}

// untriedLimit returns the first end after shortest that the span has tried, or else a position past the text.
func (m *Matcher) untriedLimit(in *inst, shortest int) int {
	if in.run >= 0 && m.runs[in.run].start > shortest {
		return m.runs[in.run].start
	}
	return len(m.text) + 1
}

// remember notes the ends from shortest to longest as tried. If they reach limit, they join those noted before.
// A greedy span calls it before it tries them: the search can only come back to it at an end that has failed by then.
func (m *Matcher) remember(in *inst, shortest, longest, limit int) {
	if in.run < 0 {
		return
	}
	m.runs[in.run].start = shortest
	if longest < limit {
		m.runs[in.run].end = longest + 1
	}
}

func (m *Matcher) scanned(bytes int) { m.budget.left -= int(uint(bytes) / bytesPerStep) }
