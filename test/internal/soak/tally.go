package soak

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A promise is what docs/guarantees.md says of a path.
type promise string

const (
	atLeastOnce promise = "at least once"
	exactlyOnce promise = "exactly once"
	inOrder     promise = "exactly once, in order"
)

// A tally compares what arrived at one place with what was sent.
type tally struct {
	name    string
	promise promise
	// actions are those of the lines that belong here.
	actions []string
	// unfiltered says that no filter stamps them.
	unfiltered bool

	copies            []int32 // by line
	repeats, disorder int
	unexpected        []string // what was never sent, was changed or does not belong here
	previous, newest  int
	stamp             string // that of the newest line
}

func newTally(name string, p promise, sent int, actions ...string) *tally {
	return &tally{name: name, promise: p, actions: actions, copies: make([]int32, sent)}
}

func (t *tally) wants(n int) bool { return slices.Contains(t.actions, actionOf(n)) }

// add counts a body. A line that the filter keeps must have the filter's stamp, and any other must not.
func (t *tally) add(body string) {
	stamp := ""
	original := body
	if rest, stamped := strings.CutPrefix(body, `{"stamp":"`); stamped {
		stamp, rest, _ = strings.Cut(rest, `",`)
		original = "{" + rest
	}
	digits, _, _ := strings.Cut(strings.TrimPrefix(original, `{"n":`), ",")
	n, err := strconv.Atoi(digits)
	belongs := err == nil && n >= 0 && n < len(t.copies) && t.wants(n)
	needsStamp := actionOf(n) == keep && !t.unfiltered
	if !belongs || original != line(n) || (stamp != "") != needsStamp {
		t.unexpected = append(t.unexpected, fmt.Sprintf("%.100q", body))
		return
	}
	t.copies[n]++
	if t.copies[n] > 1 {
		t.repeats++
	}
	if n < t.previous {
		t.disorder++
	}
	t.previous = n
	if n >= t.newest {
		t.newest = n
		t.stamp = stamp
	}
}

// missing returns how many lines belong here, and the numbers of those that have not come.
func (t *tally) missing() (wanted int, lines []int) {
	for n, copies := range t.copies {
		if t.wants(n) {
			wanted++
			if copies == 0 {
				lines = append(lines, n)
			}
		}
	}
	return wanted, lines
}

// check is given the stamp of the last reload.
func (t *tally) check(stamp string) (err error) {
	report := func(format string, args ...any) {
		err = errors.Join(err, fmt.Errorf("%s: %s", t.name, fmt.Sprintf(format, args...)))
	}
	if _, lines := t.missing(); len(lines) > 0 {
		report("%d lines are missing, from %d to %d", len(lines), lines[0], lines[len(lines)-1])
	}
	if len(t.unexpected) > 0 {
		report("%d things do not belong, such as %s", len(t.unexpected), t.unexpected[0])
	}
	if t.repeats > 0 && t.promise != atLeastOnce {
		report("%d lines are repeats, such as %d", t.repeats, slices.IndexFunc(t.copies, func(n int32) bool { return n > 1 }))
	}
	if t.disorder > 0 && t.promise == inOrder {
		report("%d lines come after a later one", t.disorder)
	}
	if t.stamp != "" && t.stamp != stamp {
		report("the last line went through the filter %s, not %s", t.stamp, stamp)
	}
	return err
}

func (t *tally) String() string {
	wanted, lines := t.missing()
	return fmt.Sprintf("%-24s %d of %d arrived, %d repeats, %d strays (%s)", t.name, wanted-len(lines), wanted, t.repeats, len(t.unexpected), t.promise)
}
