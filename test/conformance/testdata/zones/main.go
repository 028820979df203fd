// This filter counts its events, and tells the time of the Unix epoch in the zone that each names.
package main

import (
	"strconv"
	"time"

	sluice "github.com/sluice-stream/sluice/filters/sdk/go"
)

var seen int

func process(e *sluice.Event) error {
	seen++
	_ = e.Body()[0] // panics if the body is empty
	zone, err := time.LoadLocation(string(e.Body()))
	if err == nil {
		e.SetBody([]byte(strconv.Itoa(seen) + time.Unix(0, 0).In(zone).Format(" 15:04 MST")))
	}
	return err
}

func init() { sluice.Register(sluice.Filter{Process: process}) }

func main() {}
