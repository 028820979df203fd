// This filter turns each line of a combined-format access log into one JSON object.
//
//	[interceptors.parse]
//	type = "wasm"
//	module = "filter.wasm" # GOOS=wasip1 GOARCH=wasm go build -trimpath -buildmode=c-shared -o filter.wasm
//	params = { drop_path = "/healthz" } # optional: drop the requests for this path
package main

import sluice "github.com/sluice-stream/sluice/filters/sdk/go"

type accessLog struct {
	dropPath string
	drops    bool
}

func (a *accessLog) setup(s *sluice.Setup) error {
	a.dropPath, a.drops = s.LookupParam("drop_path")
	return nil
}

func (a *accessLog) process(e *sluice.Event) error {
	var l line
	if err := l.parse(e.Body()); err != nil {
		return err
	}
	if a.drops && string(l.path) == a.dropPath {
		e.Drop()
		return nil
	}
	e.WriteBody(l.appendJSON)
	return nil
}

func (l *line) appendJSON(b []byte) []byte {
	b = sluice.AppendJSONString(append(b, `{"ip":`...), l.ip)
	b = sluice.AppendJSONString(append(b, `,"time":`...), l.time)
	b = sluice.AppendJSONString(append(b, `,"method":`...), l.method)
	b = sluice.AppendJSONString(append(b, `,"path":`...), l.path)
	b = append(append(b, `,"status":`...), l.status...)
	b = append(append(b, `,"bytes":`...), l.bytes...)
	b = sluice.AppendJSONString(append(b, `,"referer":`...), l.referer)
	b = sluice.AppendJSONString(append(b, `,"agent":`...), l.agent)
	return append(b, '}')
}

func init() {
	var a accessLog
	sluice.Register(sluice.Filter{Setup: a.setup, Process: a.process})
}

func main() {}
