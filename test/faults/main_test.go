//go:build integration

package faults

import (
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestMain(m *testing.M) { binary.Main(m) }
