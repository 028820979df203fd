//go:build integration

package thrift

import (
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/relay/relaytest"
)

func TestThroughFlume(t *testing.T) {
	const key = `protocol = "binary"`
	property := []string{"protocol=binary"}
	rpc.ThroughFlume(t, relaytest.Mode{}, relaytest.Mode{Source: key, Sink: key, FlumeSource: property, FlumeSink: property})
}
