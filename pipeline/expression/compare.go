package expression

import (
	"bytes"
	"cmp"

	"github.com/sluice-stream/sluice/pipeline/format/document"
)

// alike returns two values as ones of the same sort, if they can be. A text is read as the other value's kind.
func alike(a, b value) (_, _ value, ok bool) {
	switch {
	case a.kind == b.kind, a.isNumber() && b.isNumber():
		return a, b, true
	case a.kind == textKind:
		a, ok = a.as(b.kind)
	case b.kind == textKind:
		b, ok = b.as(a.kind)
	}
	return a, b, ok
}

func (v value) as(k kind) (_ value, ok bool) {
	switch k {
	case integerKind, floatKind:
		return v.asNumber()
	case boolKind:
		isTrue := bytes.EqualFold(v.text, []byte("true"))
		return boolValue(isTrue), isTrue || bytes.EqualFold(v.text, []byte("false"))
	case timeKind:
		return v.asTime()
	case durationKind:
		return v.asDuration()
	default:
		return value{}, false
	}
}

// equal is false if either value is nil, even if both are.
func (ev *Evaluator) equal(a, b value) bool {
	if a.kind == textKind && b.kind == textKind {
		return bytes.Equal(a.text, b.text)
	}
	if a.isNil() || b.isNil() {
		return false
	}
	a, b, ok := alike(a, b)
	switch {
	case !ok:
		return false
	case a.isNumber():
		return compareNumbers(a, b) == 0
	case a.kind == listKind, a.kind == objectKind:
		return bytes.Equal(a.text, b.text) || ev.equalMembers(a, b)
	}
	return a.bits == b.bits && a.nanos == b.nanos
}

// equalMembers compares two lists or two objects. The order of an object's members does not count.
func (ev *Evaluator) equalMembers(a, b value) bool {
	others := map[string]document.Value{}
	var elements []document.Value
	for name, json := range b.members() {
		if b.kind == listKind {
			elements = append(elements, json)
		} else {
			others[string(ev.unquote(name).text)] = json
		}
	}
	if a.count() != len(others)+len(elements) || !ev.mayContinue() {
		return false
	}
	for name, json := range a.members() {
		var other document.Value
		if a.kind == listKind {
			other = elements[0]
			elements = elements[1:]
		} else {
			other = others[string(ev.unquote(name).text)]
		}
		if !bytes.Equal(json, other) && !ev.equal(ev.decode(json), ev.decode(other)) {
			return false
		}
	}
	return true
}

// order compares two values. They have no order if one is nil, or if they are of kinds that fail the evaluation.
func (ev *Evaluator) order(a, b value) (_ int, ok bool) {
	if a.isNil() || b.isNil() {
		return 0, false
	}
	if a.isNumber() && b.isNumber() { // the usual case
		return compareNumbers(a, b), true
	}
	x, y, ok := alike(a, b)
	switch {
	case !ok && (a.isBlank() || b.isBlank()):
		return 0, false
	case !ok, x.kind == listKind, x.kind == objectKind:
		ev.fail("cannot tell which is greater of %s and %s", a.kind, b.kind)
		return 0, false
	case x.isNumber():
		return compareNumbers(x, y), true
	case x.kind == textKind:
		return compareTexts(x, y), true
	}
	return cmp.Or(cmp.Compare(int64(x.bits), int64(y.bits)), cmp.Compare(x.nanos, y.nanos)), true
}

// compareTexts puts "9" before "10", and other texts in the order of their bytes.
func compareTexts(a, b value) int {
	if x, ok := a.asNumber(); ok {
		if y, ok := b.asNumber(); ok {
			return compareNumbers(x, y)
		}
	}
	return bytes.Compare(a.text, b.text)
}

// has reports whether a list has an element, an object has a member of that name, or a text has that part.
func (ev *Evaluator) has(whole, part value) bool {
	switch {
	case whole.isNil(), part.isNil():
		return false
	case whole.kind == objectKind:
		return ev.member(whole, part).kind != missingKind
	case whole.kind != listKind:
		return bytes.Contains(ev.textOf(whole), ev.textOf(part))
	}
	for _, json := range whole.members() {
		if ev.equal(ev.decode(json), part) {
			return true
		}
	}
	return false
}

// mayContinue is asked in each round of a loop. It fails an evaluation that has done too much.
func (ev *Evaluator) mayContinue() bool {
	const workOfRound = 32
	ev.work += workOfRound
	if ev.work > maxWork {
		ev.fail("the expression reads more than %d MiB as it loops over lists", maxWork>>20)
	}
	return ev.err == nil
}
