package expression

import (
	"math"
	"math/bits"
	"time"
)

// calculate applies one of + - * / % and ^, which stands for a power.
func (ev *Evaluator) calculate(operator byte, a, b value) value {
	switch {
	case a.isNil(), b.isNil():
		return value{}
	case operator == '+' && a.kind == textKind && b.kind == textKind:
		return ev.concatenate(a, b)
	case a.isBlank(), b.isBlank():
		return value{}
	case a.kind >= timeKind, b.kind >= timeKind:
		return ev.calculateTime(operator, a, b)
	}
	x, xIsNumber := a.asNumber()
	y, yIsNumber := b.asNumber()
	switch {
	case !xIsNumber, !yIsNumber:
		return ev.mismatch(operator, a, b)
	case x.isHuge(), y.isHuge():
		return ev.overflow()
	case (operator == '/' || operator == '%') && y.float() == 0:
		return ev.fail("division by zero")
	case x.kind == floatKind, y.kind == floatKind, operator == '/' && x.bits%y.bits != 0, operator == '^' && y.negative:
		return ev.finite(calculateFloats(operator, x.float(), y.float()))
	}
	result, ok := calculateIntegers(operator, x, y)
	if !ok {
		return ev.overflow()
	}
	return result
}

func (ev *Evaluator) mismatch(operator byte, a, b value) value {
	if operator == '+' && (a.kind == textKind || b.kind == textKind) {
		return ev.fail("cannot add %s and %s; to join them, put string() around the one that is not text", a.kind, b.kind)
	}
	return ev.fail("cannot apply %c to %s and %s", operator, a.kind, b.kind)
}

func (ev *Evaluator) overflow() value { return ev.fail("overflow: the number does not fit in 64 bits") }

func (ev *Evaluator) finite(f float64) value {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return ev.fail("the result is not a finite number")
	}
	return floatValue(f)
}

func (ev *Evaluator) concatenate(a, b value) value {
	if a.isNil() || b.isNil() || !ev.hasRoom(len(a.text)+len(b.text)) {
		return value{}
	}
	start := len(ev.buffer)
	ev.buffer = a.appendText(ev.buffer)
	ev.buffer = b.appendText(ev.buffer)
	return ev.made(textKind, start)
}

func calculateFloats(operator byte, x, y float64) float64 {
	switch operator {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	case '/':
		return x / y
	case '%':
		return math.Mod(x, y)
	}
	return math.Pow(x, y)
}

func calculateIntegers(operator byte, x, y value) (_ value, ok bool) {
	switch operator {
	case '+':
		return addIntegers(x, y.negative, y.bits)
	case '-':
		return addIntegers(x, !y.negative, y.bits)
	case '*':
		high, low := bits.Mul64(x.bits, y.bits)
		product, ok := signedValue(x.negative != y.negative, low)
		return product, ok && high == 0
	case '/':
		return signedValue(x.negative != y.negative, x.bits/y.bits)
	case '%':
		return signedValue(x.negative, x.bits%y.bits)
	}
	return power(x, y.bits)
}

func addIntegers(x value, negative bool, magnitude uint64) (_ value, ok bool) {
	switch {
	case x.negative == negative:
		total, carry := bits.Add64(x.bits, magnitude, 0)
		sum, ok := signedValue(negative, total)
		return sum, ok && carry == 0
	case x.bits >= magnitude:
		return signedValue(x.negative, x.bits-magnitude)
	}
	return signedValue(negative, magnitude-x.bits)
}

func power(base value, exponent uint64) (_ value, ok bool) {
	if base.bits <= 1 && exponent > 2 {
		exponent = 2 - exponent%2
	}
	result := integerValue(1)
	for range exponent { // overflows within 64 rounds
		result, ok = calculateIntegers('*', result, base)
		if !ok {
			return value{}, false
		}
	}
	return result, true
}

// calculateTime is for operands of which one at least is a time or a duration.
func (ev *Evaluator) calculateTime(operator byte, a, b value) value {
	switch {
	case a.kind == durationKind && b.kind == durationKind:
		return ev.calculateDurations(operator, a, b)
	case a.kind == durationKind && (operator == '+' || operator == '*'):
		return ev.calculateTime(operator, b, a)
	case b.kind == durationKind && operator == '*':
		return ev.nanoseconds(ev.calculate('*', a, integerValue(int64(b.bits))))
	case a.kind == durationKind && operator == '/' && b.kind != timeKind:
		return ev.nanoseconds(ev.calculate('/', integerValue(int64(a.bits)), b))
	}
	from, fromIsTime := a.asTime()
	to, toIsTime := b.asTime()
	switch {
	case fromIsTime && b.kind == durationKind && operator == '+':
		return timeValue(from.time().Add(b.duration()))
	case fromIsTime && b.kind == durationKind && operator == '-':
		return timeValue(from.time().Add(-b.duration()))
	case !fromIsTime || !toIsTime || operator != '-':
		return ev.mismatch(operator, a, b)
	}
	between := from.time().Sub(to.time())
	if between == math.MaxInt64 || between == math.MinInt64 {
		return ev.overflow()
	}
	return durationValue(between)
}

func (ev *Evaluator) calculateDurations(operator byte, a, b value) value {
	if operator == '*' || operator == '^' {
		return ev.mismatch(operator, a, b)
	}
	result := ev.calculate(operator, integerValue(int64(a.bits)), integerValue(int64(b.bits)))
	if operator == '/' {
		return result
	}
	return ev.nanoseconds(result)
}

// nanoseconds returns a number of them as a duration.
func (ev *Evaluator) nanoseconds(number value) value {
	if number.isNil() {
		return value{}
	}
	whole, ok := number.truncated()
	if !ok || whole.bits > math.MaxInt64 {
		return ev.overflow()
	}
	return durationValue(time.Duration(whole.int64()))
}
