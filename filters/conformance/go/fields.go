package main

import sluice "github.com/sluice-stream/sluice/filters/sdk/go"

var fieldActions = map[string]func(e *sluice.Event, path string){
	"field-get": func(e *sluice.Event, path string) { e.SetHeader("got", orNone(e.Get(path).Text())) },
	"field-copy": func(e *sluice.Event, path string) {
		if field := e.Get(path); field != nil {
			e.Set("copy", field)
		}
	},
	"field-text":   func(e *sluice.Event, path string) { e.Set(path, e.Header("value")) },
	"field-json":   func(e *sluice.Event, path string) { e.SetJSON(path, e.Header("value")) },
	"field-remove": func(e *sluice.Event, path string) { e.Remove(path) },
	"field-types": func(e *sluice.Event, _ string) {
		e.Set("i", -7)
		e.Set("f", 2.5)
		e.Set("b", true)
		e.Set("z", nil)
	},
	"field-mix": func(e *sluice.Event, _ string) {
		e.SetBody([]byte(`{"a":1}`))
		e.Set("b", integer(e.Get("a"))+1)
		e.SetHeader("seen", e.Body())
		e.Remove("a")
		e.Set("c", integer(e.Get("b"))+1)
	},
	"field-emit": func(e *sluice.Event, path string) { e.Emit(e.Body()).Set(path, "new").Remove("old") },
	"is-json":    func(e *sluice.Event, _ string) { e.SetHeader("got", truth(e.IsJSON())) },
}

func orNone(value []byte) []byte {
	if value == nil {
		return []byte("none")
	}
	return value
}

// integer returns 0 for any other text.
func integer(text []byte) int64 {
	number, _ := sluice.JSON(text).Int()
	return number
}
