package expression

import (
	"bytes"
	"math"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

func firstArgument(_ *Evaluator, args []value) value { return args[0] }

// number converts a value, or fails. A blank one is nil, and a duration its seconds.
func (ev *Evaluator) number(v value) value {
	switch {
	case v.isBlank():
		return value{}
	case v.kind == boolKind:
		return integerValue(int64(v.bits))
	case v.kind == durationKind:
		return floatValue(v.duration().Seconds())
	case v.kind == timeKind:
		return ev.fail(`a time is not a number; write formatTime(time, "UNIX_MS")`)
	}
	number, ok := v.asNumber()
	switch {
	case ok:
		return number
	case v.kind == textKind:
		return ev.fail("the text is not a number")
	}
	return ev.fail("%s is not a number", v.kind)
}

func toInteger(ev *Evaluator, args []value) value {
	number := ev.number(args[0])
	if number.isNil() {
		return number
	}
	whole, ok := number.truncated()
	if !ok {
		return ev.overflow()
	}
	return whole
}

func toFloat(ev *Evaluator, args []value) value {
	number := ev.number(args[0])
	if number.isNil() {
		return number
	}
	return ev.finite(number.float())
}

func toBool(ev *Evaluator, args []value) value {
	v := args[0]
	if v.isBlank() {
		return value{}
	}
	if number, ok := v.asNumber(); ok {
		return boolValue(number.float() != 0)
	}
	switch string(bytes.ToLower(bytes.TrimSpace(ev.textOf(v)))) {
	case "true", "yes", "on", "t", "y":
		return boolValue(true)
	case "false", "no", "off", "f", "n":
		return boolValue(false)
	}
	return ev.fail("the value is not true, false, yes, no, on, off or a number")
}

var typeNames = [...]string{"nil", "nil", "bool", "int", "float", "string", "array", "map", "time", "duration"}

func typeName(ev *Evaluator, args []value) value { return ev.copyText(typeNames[args[0].kind]) }

func toJSON(ev *Evaluator, args []value) value {
	start := len(ev.buffer)
	ev.buffer = args[0].appendJSON(ev.buffer)
	return ev.made(textKind, start)
}

func fromJSON(ev *Evaluator, args []value) value {
	if !jsonscan.Valid(args[0].text) {
		return ev.fail("the text is not valid JSON")
	}
	return ev.decode(bytes.TrimSpace(args[0].text))
}

func absolute(ev *Evaluator, args []value) value {
	number := ev.number(args[0])
	if number.isNil() || number.float() >= 0 {
		return ev.calculate('*', number, integerValue(1))
	}
	return ev.calculate('*', number, integerValue(-1))
}

// maxDecimals is about as many as a float has.
const maxDecimals = 15

func rounding(round func(float64) float64) runner {
	return func(ev *Evaluator, args []value) value {
		decimals := integerValue(0)
		if len(args) > 1 {
			decimals = args[1]
		}
		number := ev.number(args[0])
		switch {
		case decimals.kind != integerKind, decimals.negative, decimals.bits > maxDecimals:
			return ev.fail("decimals must be an integer from 0 to %d", maxDecimals)
		case number.kind != floatKind:
			return number
		case number.isHuge():
			return ev.overflow()
		}
		scale := math.Pow10(int(decimals.bits))
		rounded := ev.finite(round(number.float()*scale) / scale)
		if whole, fits := rounded.truncated(); fits && decimals.bits == 0 {
			return whole
		}
		return rounded
	}
}

// extreme finds the least or greatest of its arguments, or of the elements of a list.
func extreme(wanted int) runner {
	return func(ev *Evaluator, args []value) (best value) {
		consider := func(v value) {
			if order, _ := ev.order(v, best); !v.isBlank() && (best.isNil() || order == wanted) {
				best = v
			}
		}
		for _, arg := range args {
			if arg.kind != listKind {
				consider(arg)
				continue
			}
			for _, json := range arg.members() {
				consider(ev.decode(json))
			}
		}
		return best
	}
}
