package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	sluice "github.com/sluice-stream/sluice/filters/sdk/go"
)

var one = []byte("1")

var actions = map[string]func(e *sluice.Event, arg string){
	"drop": func(e *sluice.Event, _ string) { e.Drop() },
	"describe": func(e *sluice.Event, _ string) {
		if e.Body() == nil {
			e.SetBody([]byte("missing"))
		} else {
			answer(e, int64(len(e.Body())))
		}
	},
	"set-body": func(e *sluice.Event, arg string) { e.SetBody([]byte(arg)) },
	"remove-body": func(e *sluice.Event, _ string) {
		e.RemoveBody()
		e.SetHeader("has-body", truth(e.Body() != nil))
	},
	"edit": func(e *sluice.Event, arg string) {
		e.SetBody([]byte(arg))
		e.SetHeader("a", one)
		e.SetHeader("a", e.Body())
		e.RemoveHeader("gone")
		e.RemoveHeader("absent")
		e.SetHeader("b", e.Header("a"))
		e.SetHeader("had-gone", truth(e.Header("gone") != nil))
	},
	"headers": func(e *sluice.Event, _ string) {
		e.SetHeader("added", one)
		e.SetHeader("arg", []byte("new"))
		e.RemoveHeader("do")
		var pairs []string
		for name, value := range e.Headers() {
			pairs = append(pairs, name+"="+string(value))
		}
		slices.Sort(pairs)
		e.SetBody([]byte(strings.Join(pairs, ",")))
	},
	"route": func(e *sluice.Event, arg string) {
		for channel := range strings.SplitSeq(arg, ",") {
			e.Route(channel)
		}
	},
	"split": func(e *sluice.Event, _ string) {
		for i, part := range bytes.Split(e.Body(), []byte(",")) {
			e.Emit(part).SetHeader("part", []byte(strconv.Itoa(i))).RemoveHeader("do")
		}
		e.Drop()
	},
	"family": func(e *sluice.Event, _ string) {
		e.Route("a")
		e.Emit([]byte("first")).Route("b")
		e.SetHeader("late", one)
		e.Emit([]byte("second")).RemoveBody()
	},
	"param": func(e *sluice.Event, _ string) { e.SetBody([]byte(greeting)) },
	"log": func(_ *sluice.Event, arg string) {
		for _, level := range []sluice.Level{sluice.Debug, sluice.Info, sluice.Warn, sluice.Error} {
			sluice.Log(level, arg)
		}
	},
	"now": func(e *sluice.Event, _ string) { answer(e, time.Now().UnixMilli()) },
	"state": func(e *sluice.Event, _ string) {
		seen++
		answer(e, seen)
	},
	"find": func(e *sluice.Event, arg string) { answer(e, int64(bytes.Index(e.Body(), []byte(arg)))) },
	"escape": func(e *sluice.Event, _ string) {
		e.WriteBody(func(b []byte) []byte { return sluice.AppendJSONString(b, e.Body()) })
	},
	"panic": func(e *sluice.Event, arg string) {
		e.SetBody([]byte("void"))
		panic(arg)
	},
	"spin": func(*sluice.Event, string) {
		for {
			seen++
		}
	},
}

var fallibleActions = map[string]func(e *sluice.Event, arg string) error{
	"fail": func(e *sluice.Event, arg string) error {
		e.SetHeader("void", one)
		e.Emit([]byte("void"))
		e.Count("failures", 1)
		return errors.New(arg)
	},
	"repeat": func(e *sluice.Event, arg string) error {
		times, err := strconv.Atoi(arg)
		e.WriteBody(func(b []byte) []byte {
			for range times {
				b = append(b, e.Body()...)
			}
			return b
		})
		return err
	},
	"count": func(e *sluice.Event, arg string) error {
		amount, err := strconv.ParseUint(arg, 10, 64)
		e.Count("things", amount)
		return err
	},
	"random": func(e *sluice.Event, _ string) error {
		var body [16]byte
		_, err := rand.Read(body[:])
		e.SetBody(body[:])
		return err
	},
	"lookup": func(e *sluice.Event, arg string) error {
		content, err := sluice.ReadFile(arg)
		e.SetBody(content)
		return err
	},
	"json":      withField(func(e *sluice.Event, field sluice.JSON) { e.SetBody(field.Text()) }),
	"json-type": withField(func(e *sluice.Event, field sluice.JSON) { e.SetBody([]byte(describeType(field))) }),
	"json-items": withField(func(e *sluice.Event, field sluice.JSON) {
		for item := range field.Items() {
			e.Emit(item)
		}
		e.Drop()
	}),
	"time": func(e *sluice.Event, _ string) error {
		millis, ok := sluice.ParseTime(e.Body())
		if !ok {
			return errors.New("not a time")
		}
		answer(e, millis)
		return nil
	},
}

func withField(action func(*sluice.Event, sluice.JSON)) func(*sluice.Event, string) error {
	return func(e *sluice.Event, path string) error {
		field := sluice.JSON(e.Body()).Get(path)
		if field == nil {
			return errors.New("no such field")
		}
		action(e, field)
		return nil
	}
}

func describeType(field sluice.JSON) string {
	if field.IsNull() {
		return "null"
	}
	if value, ok := field.Bool(); ok {
		return "bool:" + strconv.FormatBool(value)
	}
	if value, ok := field.Int(); ok {
		return "int:" + strconv.FormatInt(value, 10)
	}
	if value, ok := field.Float(); ok {
		return "float:" + strconv.FormatInt(int64(value*1000), 10)
	}
	return "other"
}

func answer(e *sluice.Event, number int64) {
	e.WriteBody(func(b []byte) []byte { return strconv.AppendInt(b, number, 10) })
}

func truth(value bool) []byte { return strconv.AppendBool(nil, value) }
