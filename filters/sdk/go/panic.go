package sluice

import (
	"reflect"
	"runtime"
	"strconv"
	"strings"
)

// maxPlaces bounds the callers that a panic's reason names.
const maxPlaces = 8

// describePanic returns a reason such as "panic: no id (at parse.go:12, main.go:30)". Only a deferred function can
// call it, since it reads the stack that is still being unwound.
func describePanic(value any) string {
	return "panic: " + panicText(value) + " (at " + strings.Join(panicPlaces(), ", ") + ")"
}

// panicText does without fmt, which would add to the size of every module.
func panicText(value any) string {
	switch value := value.(type) {
	case error:
		return value.Error()
	case interface{ String() string }:
		return value.String()
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.String:
		return v.String()
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	default:
		return "a value of type " + v.Type().String()
	}
}

// panicPlaces returns the file and line of each call that led from the SDK to the panic, innermost first.
func panicPlaces() (places []string) {
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers[:])])
	self, more := frames.Next()
	sdk := strings.TrimSuffix(self.Function, "panicPlaces")
	for more && len(places) < maxPlaces {
		var frame runtime.Frame
		frame, more = frames.Next()
		if strings.HasPrefix(frame.Function, sdk+"(*guest).") && len(places) > 0 {
			break
		}
		if !strings.HasPrefix(frame.Function, sdk) && !isRuntime(frame.Function) {
			file := frame.File[strings.LastIndexByte(frame.File, '/')+1:]
			places = append(places, file+":"+strconv.Itoa(frame.Line))
		}
	}
	return places
}

func isRuntime(function string) bool {
	return strings.HasPrefix(function, "runtime.") || strings.HasPrefix(function, "internal/")
}
