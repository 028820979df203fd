// Package jms reads a queue or a durable topic subscription of a JMS broker, over STOMP 1.2.
package jms

import (
	"context"
	"crypto/tls"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sample.toml
var sample string

// Source reads a broker's messages, and acknowledges each once its event is safe.
var Source = pipeline.DefineSource[source]("jms", sample)

const (
	// activity is the name under which health reports on the connection.
	activity = "reading from the broker"
	// stableAfter is how long a connection must last for its end to count as a new outage.
	stableAfter = 10 * time.Second
)

type source struct {
	Brokers      []string          `toml:"brokers,required"`
	Queue        string            `toml:"queue"`
	Topic        string            `toml:"topic"`
	Subscription string            `toml:"subscription"`
	ClientID     string            `toml:"client_id"`
	Selector     string            `toml:"message_selector"`
	Username     string            `toml:"username"`
	Password     pipeline.Secret   `toml:"password"`
	Prefetch     int               `toml:"prefetch" default:"1000" min:"1" max:"32766"`
	Heartbeat    time.Duration     `toml:"heartbeat" default:"10s" min:"100ms" max:"1h"`
	MaxEventSize pipeline.Bytes    `toml:"max_event_size" default:"8MiB" min:"1B" max:"128MiB"`
	AcceptEmpty  bool              `toml:"accept_empty"`
	DrainQuiet   time.Duration     `toml:"drain_quiet" default:"2s" min:"10ms"`
	TLS          *tlsconfig.Client `toml:"tls"`

	tls *tls.Config
	env pipeline.Env
	// deadLettered holds the messages that stay with the broker and have a dead letter, so that a redelivery adds none.
	deadLettered map[pipeline.ID]bool
}

func (s *source) Check(pipeline.Env) (err error) {
	s.tls, err = s.TLS.Config()
	mistakes := []error{err}
	refuse := func(wrong bool, key, format string, args ...any) {
		if wrong {
			mistakes = append(mistakes, pipeline.KeyErrorf(key, format, args...))
		}
	}
	refuse(len(s.Brokers) == 0, "brokers", `list at least one broker, such as "mq-1:61613"`)
	for _, broker := range s.Brokers {
		if strings.Contains(broker, "@") {
			refuse(true, "brokers", "a login does not go in an address; set the keys username and password")
			continue
		}
		_, port, _ := net.SplitHostPort(broker)
		n, err := strconv.ParseUint(port, 10, 16)
		refuse(err != nil || n == 0 || strings.ContainsAny(broker, frameDelimiters), "brokers",
			`each must be the host and port of a STOMP connector, with no scheme, such as "mq-1:61613"`)
	}
	refuse((s.Queue == "") == (s.Topic == ""), "queue", "set either queue or topic")
	refuse(s.Topic != "" && s.Subscription == "", "subscription", "a topic needs a name for its durable subscription")
	refuse(s.Topic != "" && s.ClientID == "", "client_id", "a topic needs a client_id, by which the broker finds the subscription again")
	refuse(s.Topic == "" && s.Subscription != "", "subscription", "only a topic has subscriptions; remove this key")
	refuse(s.Username == "" && s.Password != "", "username", "a password needs a username")

	// STOMP has no escape for NUL, and none at all in a login.
	for _, text := range []header{{"queue", s.Queue}, {"topic", s.Topic}, {"subscription", s.Subscription}, {"message_selector", s.Selector}} {
		refuse(strings.Contains(text.value, "\x00"), text.name, "STOMP cannot carry a NUL character; remove it")
	}
	for _, text := range []header{{"client_id", s.ClientID}, {"username", s.Username}, {"password", string(s.Password)}} {
		refuse(strings.ContainsAny(text.value, frameDelimiters), text.name, "a STOMP login cannot carry a line break or a NUL character; remove it")
	}
	return errors.Join(mistakes...)
}

func (s *source) Open(_ context.Context, env pipeline.Env) error {
	s.env = env
	s.deadLettered = map[pipeline.ID]bool{}
	return nil
}

func (*source) Traits() pipeline.SourceTraits {
	return pipeline.SourceTraits{Recovery: pipeline.Rewound}
}

func (s *source) Run(ctx context.Context, in pipeline.Intake) error {
	// Positions only count messages, to learn which are safe. The broker keeps the place.
	origin := in.Origin(s.destination())
	var backoff pipeline.Backoff
	for attempt := 0; ; attempt++ {
		broker := s.Brokers[attempt%len(s.Brokers)]
		began := time.Now()
		c, err := s.subscribe(ctx, broker)
		if err == nil {
			s.env.Health.Report(activity, nil)
			if err = newSession(s, c, in, origin).run(ctx); err == nil {
				return nil
			}
		}
		if ctx.Err() == nil {
			s.env.Health.Report(activity, fmt.Errorf("%s: %w", broker, err))
		}
		if time.Since(began) > stableAfter {
			backoff.Reset()
		}
		if ctx.Err() != nil || backoff.Wait(ctx) != nil {
			return nil
		}
	}
}

func (s *source) destination() string {
	if s.Topic != "" {
		return "/topic/" + s.Topic
	}
	return "/queue/" + s.Queue
}
