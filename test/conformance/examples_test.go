//go:build integration

package conformance

import "testing"

func eachExample(t *testing.T, name string, test func(t *testing.T, module string)) {
	for _, l := range []language{rust, golang} {
		t.Run(l.name, func(t *testing.T) { test(t, l.module(t, "examples/filters/"+name+"-"+l.name)) })
	}
}

func TestAccessLog(t *testing.T) {
	const (
		in     = `10.0.0.1 - a b [25/Dec/2026:10:00:00 +0000] `
		out    = `{"ip":"10.0.0.1","time":"25/Dec/2026:10:00:00 +0000","method":"GET",`
		health = in + `"GET /healthz HTTP/1.1" 200 12 "-" "curl"`
	)
	cases := map[string]string{
		health:        out + `"path":"/healthz","status":200,"bytes":12,"referer":"-","agent":"curl"}`,
		health + "\r": out + `"path":"/healthz","status":200,"bytes":12,"referer":"-","agent":"curl"}`,

		in + `"GET /a \"b\" HTTP/2" 000 - "\\" "\x22` + "\xff\"": out + `"path":"/a \"b\"","status":0,"bytes":0,"referer":"\\","agent":"\\x22` + "\ufffd\"}",

		"":                         "failed: expected an address",
		"no time":                  "failed: expected a time",
		in + `"-" 408 - "-" "-"`:   "failed: expected a method",
		in + `"GET /" ok`:          "failed: expected a status",
		in + `"GET /" 200 1 "" "\`: "failed: expected a quoted agent",
	}
	eachExample(t, "access-log", func(t *testing.T, module string) {
		h := open(t, module, nil)
		for line, want := range cases {
			expect(t, h.run(event{body: line}), want)
		}
		h = open(t, module, settings{"Params": params{"drop_path": "/healthz"}})
		expect(t, h.run(event{body: health}, event{body: in + `"GET /healthz2" 200 1 "" ""`}),
			out+`"path":"/healthz2","status":200,"bytes":1,"referer":"","agent":""}`)
	})
}

func TestRouteStatus(t *testing.T) {
	events := []event{{body: `{"status":499}`}, {body: `{"status":500}`}, {body: "text"}}
	eachExample(t, "route-status", func(t *testing.T, module string) {
		expect(t, open(t, module, nil).run(events...), `{"status":499} >all`, `{"status":500} >all >errors`, "text >all")
		h := open(t, module, settings{"Params": params{"all": "a", "errors": "b", "from": 400}})
		expect(t, h.run(events...), `{"status":499} >a >b`, `{"status":500} >a >b`, "text >a")
	})
}
