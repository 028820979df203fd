package pattern

import "time"

// A step is one instruction, or bytesPerStep bytes that one scans.
const (
	bytesPerStep = 4
	// stepsAtOnce are handed out between looks at the limits.
	stepsAtOnce = 1 << 14
	// The fast stage may take twice that many steps, or this many for each byte of the text.
	fastStepsPerByte = 16
	// With no Timeout, a program that is not regular may take this many steps in the last stage that can run it.
	finalSteps        = 20_000_000
	finalStepsPerByte = 200
)

// budget counts the work on one text.
type budget struct {
	left     int       // steps before the next look at the limits
	used     int       // steps handed out in this stage
	deadline time.Time // set at the first look that needs it
	reread   int       // bytes that searches in lockstep read past their matches
}

// refill hands out more steps, unless the search has reached a limit.
func (m *Matcher) refill() error {
	b := &m.budget
	b.used += stepsAtOnce - b.left
	b.left = stepsAtOnce
	switch {
	case b.used <= 2*stepsAtOnce:
		return nil
	case m.isLate(), m.tracker != nil && b.used > maxExplainSteps:
		return ErrTooSlow
	case m.stage == fastStage && !m.program.readsGroups:
		if b.used > fastStepsPerByte*len(m.text) {
			return errNextStage
		}
	case m.pattern.timeout == 0 && !m.program.regular:
		if b.used > finalSteps+finalStepsPerByte*len(m.text) {
			return ErrTooSlow
		}
	}
	return nil
}

func (m *Matcher) isLate() bool {
	if m.pattern.timeout == 0 || m.pattern.tree.Standard || m.pattern.plain().regular {
		return false
	}
	if m.budget.deadline.IsZero() {
		m.budget.deadline = time.Now().Add(m.pattern.timeout)
	}
	return time.Now().After(m.budget.deadline)
}

// outOfMemory is the error for a stack or a memo that is full.
func (m *Matcher) outOfMemory() error {
	if m.stage == fastStage || m.program.regular {
		return errNextStage
	}
	return ErrTooDeep
}
