// This filter keeps each event, and drops those that contain DEBUG.
package main

import (
	"bytes"

	sluice "github.com/sluice-stream/sluice/filters/sdk/go"
)

// process is called for each event. An error fails that event, with its text as the reason.
func process(e *sluice.Event) error {
	if bytes.Contains(e.Body(), []byte("DEBUG")) {
		e.Drop()
	}
	return nil
}

func init() { sluice.Register(sluice.Filter{Process: process}) }

// main never runs, but Go requires it.
func main() {}
