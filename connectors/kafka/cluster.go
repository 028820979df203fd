// Package kafka reads events from Kafka topics, writes events to them, and uses one as a channel.
//
// A source is a consumer that hands records to the pipeline, a sink is a producer, and a channel is both. All reach
// the brokers through a cluster, and map between events and records through a codec.
package kafka

import (
	"context"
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
	dialTimeout = 10 * time.Second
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

// client is a sarama client whose calls can be interrupted.
type client struct {
	sarama.Client
	// hangUp closes every connection for good, so that calls fail at once.
	hangUp context.CancelFunc
}

// newClient returns a client, with the settings that tune makes. It connects when it is first used.
func (c *cluster) newClient(tune func(*sarama.Config)) (*client, error) {
	limitUnpacking()
	life, hangUp := context.WithCancel(context.Background())
	config := sarama.NewConfig()
	config.Version = sarama.V2_8_0_0 // the first with topic ids; lowered to what a broker offers
	config.ClientID = c.ClientID
	config.Net.Proxy.Enable, config.Net.Proxy.Dialer = true, dialer{life}
	config.Net.TLS.Enable, config.Net.TLS.Config = c.tls != nil, c.tls
	c.SASL.configure(config)
	config.Metadata.Full = false
	config.Metadata.RefreshFrequency = 0
	config.Metadata.Retry.Max = 0
	config.Metadata.AllowAutoTopicCreation = false
	tune(config)
	inner, err := sarama.NewClient(c.Brokers, config)
	if err != nil {
		hangUp()
		return nil, err
	}
	return &client{inner, hangUp}, nil
}

func (c *client) close() {
	c.hangUp()
	_ = c.Close() // fails only when called twice
}

// dialer makes connections that end with life. sarama's calls take no context.
type dialer struct{ life context.Context }

func (d dialer) Dial(network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(d.life, network, address)
	if err != nil {
		return nil, err
	}
	return connection{conn, context.AfterFunc(d.life, func() { _ = conn.Close() })}, nil
}

type connection struct {
	net.Conn
	untie func() bool
}

func (c connection) Close() error {
	c.untie()
	return c.Conn.Close()
}

// failure returns nil for the code that means success.
func failure(code sarama.KError) error {
	if code == sarama.ErrNoError {
		return nil
	}
	return code
}
