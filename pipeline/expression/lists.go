package expression

import (
	"slices"
)

// maxElements bounds the elements of lists that an evaluation holds apart at one time.
const maxElements = 1_000_000

func (ev *Evaluator) push(element value) (ok bool) {
	if len(ev.stack) >= maxElements {
		ev.fail("a list has more than %d elements", maxElements)
		return false
	}
	ev.stack = append(ev.stack, element)
	return true
}

func (ev *Evaluator) pushElements(list value) {
	for _, json := range list.members() {
		if !ev.push(ev.decode(json)) {
			return
		}
	}
}

// pushAll pushes the elements of a list, or a single value. Nil has none.
func (ev *Evaluator) pushAll(v value) {
	if v.kind == listKind {
		ev.pushElements(v)
	} else if !v.isNil() {
		ev.push(v)
	}
}

func elementAt(index int64) runner {
	return func(ev *Evaluator, args []value) value {
		if args[0].kind != listKind {
			return args[0]
		}
		return ev.decode(args[0].element(index))
	}
}

func concat(ev *Evaluator, args []value) value {
	base := len(ev.stack)
	for _, arg := range args {
		ev.pushAll(arg)
	}
	return ev.popList(base)
}

func uniq(ev *Evaluator, args []value) value {
	base := len(ev.stack)
	ev.pushAll(args[0])
	seen := map[string]bool{}
	kept := slices.DeleteFunc(ev.stack[base:], func(element value) bool {
		json := string(element.appendJSON(nil))
		repeated := seen[json]
		seen[json] = true
		return repeated
	})
	ev.stack = ev.stack[:base+len(kept)]
	return ev.popList(base)
}

func keys(ev *Evaluator, args []value) value { return ev.listMembers(args[0], true) }

func values(ev *Evaluator, args []value) value { return ev.listMembers(args[0], false) }

func (ev *Evaluator) listMembers(object value, names bool) value {
	if object.kind != objectKind {
		return ev.fail("the value is %s, not an object", object.kind)
	}
	base := len(ev.stack)
	for name, json := range object.members() {
		if names {
			json = name
		}
		if !ev.push(ev.decode(json)) {
			break
		}
	}
	return ev.popList(base)
}
