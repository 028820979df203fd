package main

import (
	"slices"
	"testing"

	"github.com/sluice-stream/sluice/filters/sdk/go/sluicetest"
)

func TestDropsEventsThatContainDEBUG(t *testing.T) {
	filter, err := sluicetest.Start(sluicetest.Config{})
	if err != nil {
		t.Fatal(err)
	}
	result := filter.Send(sluicetest.Event{Body: "DEBUG cache miss"}, sluicetest.Event{Body: "WARN disk is filling"})
	if !slices.Equal(result.Bodies(), []string{"WARN disk is filling"}) || len(result.Failures) > 0 {
		t.Errorf("got %+v", result)
	}
}
