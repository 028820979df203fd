package main

import (
	"errors"
	"strconv"

	sluice "github.com/sluice-stream/sluice/filters/sdk/go"
)

func process(e *sluice.Event) error {
	millis, ok := sluice.ParseTime(sluice.JSON(e.Body()).Get("time").Text())
	if !ok {
		return errors.New("no time")
	}
	e.SetHeader("timestamp", strconv.AppendInt(make([]byte, 0, 20), millis, 10))
	return nil
}

func init() { sluice.Register(sluice.Filter{Process: process}) }

func main() {}
