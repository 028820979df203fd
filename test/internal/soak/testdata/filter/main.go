// This filter does to each line what its "fate" says. It stamps those that it keeps with its own build and its
// param, so that the output shows which reloads took effect.
package main

import (
	"errors"
	"os"

	sluice "github.com/sluice-stream/sluice/filters/sdk/go"
)

var (
	build string // set by the linker
	stamp string
)

func setup(s *sluice.Setup) error {
	stamp = `{"stamp":"` + build + "-" + s.Param("edit", "") + `",`
	return nil
}

func process(e *sluice.Event) error {
	line := e.Body()
	switch string(sluice.JSON(line).Get("fate").Text()) {
	case "drop":
		e.Drop()
	case "fail":
		return errors.New("the line asks to fail")
	case "trap":
		os.Exit(1) // a panic would only fail the event
	default:
		e.WriteBody(func(body []byte) []byte { return append(append(body, stamp...), line[1:]...) })
	}
	return nil
}

func init() { sluice.Register(sluice.Filter{Setup: setup, Process: process}) }

func main() {}
