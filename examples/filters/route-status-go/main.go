// This filter sends every JSON event to one channel, and those whose status is an error to a second one too.
//
//	[selectors.by_status]
//	type = "wasm"
//	module = "filter.wasm" # GOOS=wasip1 GOARCH=wasm go build -trimpath -buildmode=c-shared -o filter.wasm
//	params = { all = "all", errors = "errors", from = 500 } # the defaults
package main

import sluice "github.com/sluice-stream/sluice/filters/sdk/go"

type routeStatus struct {
	all, errors string
	from        int64
}

func (r *routeStatus) setup(s *sluice.Setup) (err error) {
	r.all = s.Param("all", "all")
	r.errors = s.Param("errors", "errors")
	r.from, err = s.IntParam("from", 500)
	return err
}

func (r *routeStatus) process(e *sluice.Event) error {
	e.Route(r.all)
	if status, ok := sluice.JSON(e.Body()).Get("status").Int(); ok && status >= r.from {
		e.Route(r.errors)
	}
	return nil
}

func init() {
	var r routeStatus
	sluice.Register(sluice.Filter{Setup: r.setup, Process: r.process})
}

func main() {}
