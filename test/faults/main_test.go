//go:build integration

package faults

import (
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestMain(m *testing.M) { binary.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
