// Package kafka reads events from Kafka topics, writes events to them, and uses one as a channel.
//
// A source is a consumer that hands records to the pipeline, a sink is a producer, and a channel is both. All reach
// the brokers through a client, and map between events and records through a codec.
//
// Of sarama it uses the protocol, the logins and the assignor. sarama's own client and consumer hide leader epochs,
// and one silent broker holds up their calls to all others.
package kafka

import (
	"crypto/tls"
	"errors"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// maxSilence is the longest that a broker may say nothing when it owes an answer.
	maxSilence = 10 * time.Second
	// maxUnpackedBytes bounds what one compressed batch of records may grow to.
	maxUnpackedBytes = 256 << 20
)

// limitUnpacking sets a limit that sarama has only for the whole process.
var limitUnpacking = sync.OnceFunc(func() { sarama.MaxDecompressedBatchSize = maxUnpackedBytes })

// cluster holds the keys that say where the brokers are and how to log in.
type cluster struct {
	Brokers  []string          `toml:"brokers"`
	ClientID string            `toml:"client_id" default:"sluice"`
	TLS      *tlsconfig.Client `toml:"tls"`
	SASL     *sasl             `toml:"sasl"`

	tls *tls.Config
	// discovers is set where Brokers is filled in later.
	discovers bool
}

func (c *cluster) check() error {
	var tlsErr error
	c.tls, tlsErr = c.TLS.Config()
	mistakes := []error{tlsErr, c.SASL.check()}
	if len(c.Brokers) == 0 && !c.discovers {
		mistakes = append(mistakes, pipeline.KeyErrorf("brokers", `list at least one broker, such as "kafka-1:9092"`))
	}
	for _, broker := range c.Brokers {
		_, port, _ := net.SplitHostPort(broker)
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || strings.ContainsAny(broker, "@/") {
			mistakes = append(mistakes, pipeline.KeyErrorf("brokers",
				`%q is not one host and port; write a list such as ["kafka-1:9092", "kafka-2:9092"]`, broker))
		}
	}
	return errors.Join(mistakes...)
}

// saramaConfig returns the settings of a connection to a broker.
func (c *cluster) saramaConfig() *sarama.Config {
	limitUnpacking()
	config := sarama.NewConfig()
	config.Version = sarama.V2_8_0_0 // the first with topic ids; lowered to what a broker offers
	config.ClientID = c.ClientID
	config.Net.TLS.Enable = c.tls != nil
	config.Net.TLS.Config = c.tls
	c.SASL.configure(config)
	return config
}

// failure returns nil for the code that means success.
func failure(code sarama.KError) error {
	if code == sarama.ErrNoError {
		return nil
	}
	return code
}
