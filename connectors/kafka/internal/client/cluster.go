package client

import (
	"crypto/tls"
	"errors"
	"net"
	"strconv"
	"strings"
	"sync"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig"
	"github.com/sluice-stream/sluice/pipeline"
)

// maxDecompressedBytes bounds what one compressed batch of records may grow to.
const maxDecompressedBytes = 256 << 20

// limitDecompression sets a limit that sarama has only for the whole process.
var limitDecompression = sync.OnceFunc(func() { sarama.MaxDecompressedBatchSize = maxDecompressedBytes })

// Cluster holds the config keys that say where the brokers are and how to log in.
type Cluster struct {
	Brokers  []string          `toml:"brokers"`
	ClientID string            `toml:"client_id" default:"sluice"`
	TLS      *tlsconfig.Client `toml:"tls"`
	SASL     *sasl             `toml:"sasl"`

	tls *tls.Config
}

// Check reports the mistakes in the keys, and loads the TLS files.
func (c *Cluster) Check() error {
	mistakes := []error{c.CheckSecurity()}
	if len(c.Brokers) == 0 {
		mistakes = append(mistakes, pipeline.KeyErrorf("brokers", `list at least one broker, such as "kafka-1:9092"`))
	}
	for _, broker := range c.Brokers {
		_, port, _ := net.SplitHostPort(broker)
		n, err := strconv.ParseUint(port, 10, 16)
		if err != nil || n == 0 || strings.ContainsAny(broker, "@/") {
			mistakes = append(mistakes, pipeline.KeyErrorf("brokers",
				`%q is not one host and port; write a list such as ["kafka-1:9092", "kafka-2:9092"]`, broker))
		}
	}
	return errors.Join(mistakes...)
}

// CheckSecurity is Check for a cluster whose brokers will come from [Cluster.BrokersInZooKeeper].
func (c *Cluster) CheckSecurity() error {
	var err error
	c.tls, err = c.TLS.Config()
	return errors.Join(err, c.SASL.check())
}

// saramaConfig returns the settings of a connection to a broker.
func (c *Cluster) saramaConfig() *sarama.Config {
	limitDecompression()
	config := sarama.NewConfig()
	config.Version = sarama.V2_8_0_0 // the first with topic ids; lowered to what a broker offers
	config.ClientID = c.ClientID
	config.Net.TLS.Enable = c.tls != nil
	config.Net.TLS.Config = c.tls
	c.SASL.configure(config)
	return config
}
