package expression

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

func (ev *Evaluator) copyText(text string) value {
	start := len(ev.buffer)
	ev.buffer = append(ev.buffer, text...)
	return ev.made(textKind, start)
}

// write adds to the buffer, and reports whether there was room.
func (ev *Evaluator) write(text []byte) bool {
	if !ev.hasRoom(len(text)) {
		return false
	}
	ev.buffer = append(ev.buffer, text...)
	return true
}

func length(ev *Evaluator, args []value) value {
	if v := args[0]; v.kind == listKind || v.kind == objectKind {
		return integerValue(int64(v.count()))
	}
	return integerValue(int64(utf8.RuneCount(ev.textOf(args[0]))))
}

func lower(ev *Evaluator, args []value) value { return ev.changeCase(args[0].text, unicode.ToLower) }

func upper(ev *Evaluator, args []value) value { return ev.changeCase(args[0].text, unicode.ToUpper) }

// changeCase keeps bytes that are not UTF-8.
func (ev *Evaluator) changeCase(text []byte, change func(rune) rune) value {
	start := len(ev.buffer)
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError {
			ev.buffer = append(ev.buffer, text[:size]...)
		} else {
			ev.buffer = utf8.AppendRune(ev.buffer, change(r))
		}
		text = text[size:]
	}
	return ev.made(textKind, start)
}

func trim(ev *Evaluator, args []value) value {
	if len(args) == 1 {
		return textValue(bytes.TrimSpace(args[0].text))
	}
	return textValue(bytes.Trim(args[0].text, string(ev.textOf(args[1]))))
}

func trimming(cut func(text, part []byte) []byte) runner {
	return func(ev *Evaluator, args []value) value { return textValue(cut(args[0].text, ev.textOf(args[1]))) }
}

// indexOf counts characters, as a slice does.
func indexOf(ev *Evaluator, args []value) value {
	before, _, found := bytes.Cut(args[0].text, ev.textOf(args[1]))
	if !found {
		return integerValue(-1)
	}
	return integerValue(int64(utf8.RuneCount(before)))
}

func replace(ev *Evaluator, args []value) value {
	old := ev.textOf(args[1])
	replacement := ev.textOf(args[2])
	if len(old) == 0 {
		return args[0]
	}
	start := len(ev.buffer)
	var between []byte
	for part := range bytes.SplitSeq(args[0].text, old) {
		if !ev.write(between) || !ev.write(part) {
			break
		}
		between = replacement
	}
	return ev.made(textKind, start)
}

// split gives no parts for an empty text.
func split(ev *Evaluator, args []value) value {
	text := args[0].text
	separator := ev.textOf(args[1])
	most := int64(maxElements + 1)
	if len(args) > 2 {
		if args[2].kind != integerKind || args[2].int64() < 1 {
			return ev.fail("the most parts must be an integer from 1 up")
		}
		most = args[2].int64()
	}
	if len(text) == 0 {
		return ev.list(nil)
	}
	base := len(ev.stack)
	rest := text
	for part := range bytes.SplitSeq(text, separator) {
		most--
		if most == 0 {
			part = rest
		}
		if !ev.push(textValue(part)) || most == 0 {
			break
		}
		rest = rest[min(len(part)+len(separator), len(rest)):]
	}
	return ev.popList(base)
}

// join takes a single value as a list of one, since a field of logs is often either. It leaves out what is nil.
func join(ev *Evaluator, args []value) value {
	var separator, between []byte
	if len(args) > 1 {
		separator = ev.textOf(args[1])
	}
	base := len(ev.stack)
	ev.pushAll(args[0])
	parts := ev.stack[base:]
	ev.stack = ev.stack[:base]
	start := len(ev.buffer)
	for _, part := range parts {
		if !part.isNil() && ev.write(between) {
			ev.buffer = part.appendText(ev.buffer)
			between = separator
		}
	}
	return ev.made(textKind, start)
}
