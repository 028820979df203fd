package consumer

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
)

// Membership holds the config keys that say how to take part in a consumer group.
type Membership struct {
	Group           string        `toml:"group,required"`
	ReadCommitted   bool          `toml:"read_committed" default:"true"`
	InstanceID      string        `toml:"instance_id"`
	SessionTimeout  time.Duration `toml:"session_timeout" default:"10s" min:"1s" max:"30m"`
	CommitInterval  time.Duration `toml:"commit_interval" default:"1s" min:"10ms" max:"1m"`
	RefreshInterval time.Duration `toml:"refresh_interval" default:"10s" min:"100ms"`
}

// Check reports the mistakes in the keys.
func (m *Membership) Check() error {
	var mistakes []error
	if m.Group == "" {
		mistakes = append(mistakes, pipeline.KeyErrorf("group", "it is empty; name the consumer group that keeps the offsets"))
	}
	if m.InstanceID != "" && !client.ValidTopicName(m.InstanceID) { // Kafka has one rule for both
		mistakes = append(mistakes, pipeline.KeyErrorf("instance_id", `use at most 249 letters, digits, ".", "_" and "-"`))
	}
	return errors.Join(mistakes...)
}

// ConsumerGroup lets the agent find the components of a config that share a group; see [Scope].
func (m *Membership) ConsumerGroup() string { return m.Group }

// instanceID returns the id as requests take it.
func (m *Membership) instanceID() *string {
	if m.InstanceID == "" {
		return nil
	}
	return &m.InstanceID
}

func (m *Membership) isolation() sarama.IsolationLevel {
	if m.ReadCommitted {
		return sarama.ReadCommitted
	}
	return sarama.ReadUncommitted
}

// leaderTimeout is how long a partition's leader may be silent.
func (m *Membership) leaderTimeout() time.Duration { return min(m.SessionTimeout/2, client.MaxTimeout) }

// coordinatorTimeout is how long the group's coordinator may be silent.
func (m *Membership) coordinatorTimeout() time.Duration {
	return min(m.SessionTimeout/3, client.MaxTimeout)
}

// Subscription holds the config keys that say which topics to read, and from where.
type Subscription struct {
	Topics       []string `toml:"topics"`
	TopicPattern string   `toml:"topic_pattern"`
	StartAt      string   `toml:"start_at" default:"earliest" enum:"earliest,latest"`

	pattern *regexp.Regexp
	// stateTopic holds the state of the reader's filters. It is empty for a channel.
	stateTopic string
}

// CarryState makes a consumer keep its filters' state in a topic. Its receiver's origins must then be a state.Partition.
func (s *Subscription) CarryState(topic string) error {
	s.stateTopic = topic
	switch {
	case !client.ValidTopicName(topic):
		return pipeline.KeyErrorf("state_topic", "%q cannot be a topic: %s", topic, client.TopicNameRule)
	case slices.Contains(s.Topics, topic):
		return pipeline.KeyErrorf("state_topic", "the source also reads %q; give the state a topic of its own", topic)
	}
	return nil
}

// Check reports the mistakes in the keys, and compiles the pattern.
func (s *Subscription) Check() error {
	switch {
	case len(s.Topics) == 0 && s.TopicPattern == "":
		return pipeline.KeyErrorf("topics", "nothing to read; set topics or topic_pattern")
	case len(s.Topics) > 0 && s.TopicPattern != "":
		return pipeline.KeyErrorf("topic_pattern", "set topics or topic_pattern, not both")
	case s.TopicPattern != "":
		var err error
		if s.pattern, err = regexp.Compile(s.TopicPattern); err != nil {
			return &pipeline.KeyError{Key: "topic_pattern", Err: err}
		}
		s.pattern.Longest()
	}
	var mistakes []error
	for _, topic := range s.Topics {
		if !client.ValidTopicName(topic) {
			mistakes = append(mistakes, pipeline.KeyErrorf("topics",
				"%q cannot be a topic: %s; for a pattern use topic_pattern", topic, client.TopicNameRule))
		}
	}
	return errors.Join(mistakes...)
}

// includes reports whether a topic is subscribed. A pattern never includes Kafka's internal topics or state topics.
func (s *Subscription) includes(name string, topic client.TopicMetadata) bool {
	if s.pattern == nil {
		return slices.Contains(s.Topics, name)
	}
	holdsState := name == s.stateTopic || strings.HasPrefix(name, stateTopicPrefix)
	return !topic.Internal && !holdsState && s.pattern.FindString(name) == name
}
