//go:build integration

package soak

import (
	"testing"
	"time"
)

func TestOneMinute(t *testing.T) {
	if err := Run(t.Context(), Options{Duration: time.Minute, Rate: 500, Seed: 1, Report: t.Output(), Progress: t.Output()}); err != nil {
		t.Fatal(err)
	}
}
