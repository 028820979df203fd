package kafka

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
)

const topicRule = `a topic's name is 1 to 249 letters, digits, ".", "_" and "-"`

func legalTopic[T string | []byte](name T) bool {
	for i := range len(name) {
		switch c := name[i]; {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', c == '.', c == '_', c == '-':
		default:
			return false
		}
	}
	return len(name) > 0 && len(name) <= 249 && string(name) != "." && string(name) != ".."
}

// membership holds the keys that say how to take part in a consumer group.
type membership struct {
	Group           string        `toml:"group,required"`
	ReadCommitted   bool          `toml:"read_committed" default:"true"`
	InstanceID      string        `toml:"instance_id"`
	SessionTimeout  time.Duration `toml:"session_timeout" default:"10s" min:"1s" max:"30m"`
	CommitInterval  time.Duration `toml:"commit_interval" default:"1s" min:"10ms" max:"1m"`
	RefreshInterval time.Duration `toml:"refresh_interval" default:"10s" min:"100ms"`
}

func (m *membership) check() error {
	var mistakes []error
	if m.Group == "" {
		mistakes = append(mistakes, pipeline.KeyErrorf("group", "it is empty; name the consumer group that keeps the offsets"))
	}
	if m.InstanceID != "" && !legalTopic(m.InstanceID) {
		mistakes = append(mistakes, pipeline.KeyErrorf("instance_id", `use at most 249 letters, digits, ".", "_" and "-"`))
	}
	return errors.Join(mistakes...)
}

// subscription holds the keys that say which topics to read, and from where.
type subscription struct {
	Topics       []string `toml:"topics"`
	TopicPattern string   `toml:"topic_pattern"`
	StartAt      string   `toml:"start_at" default:"earliest" enum:"earliest,latest"`

	pattern *regexp.Regexp
}

func (s *subscription) check() error {
	var mistakes []error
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
	for _, topic := range s.Topics {
		if !legalTopic(topic) {
			mistakes = append(mistakes, pipeline.KeyErrorf("topics", "%q cannot be a topic: %s; for a pattern use topic_pattern", topic, topicRule))
		}
	}
	return errors.Join(mistakes...)
}

func (s *subscription) wants(topic *sarama.TopicMetadata) bool {
	if s.pattern == nil {
		return slices.Contains(s.Topics, topic.Name)
	}
	return !topic.IsInternal && s.pattern.FindString(topic.Name) == topic.Name
}

// catalog is the subscribed topics that exist.
type catalog struct {
	ids        map[string]sarama.Uuid
	partitions []partition
	// problem says why a topic that was asked for is not here.
	problem error
}

func (s *subscription) find(c *client) (catalog, error) {
	answer, err := c.describe(s.Topics...)
	if err != nil {
		return catalog{}, fmt.Errorf("list topics: %w", err)
	}
	found := catalog{ids: map[string]sarama.Uuid{}}
	for _, topic := range answer.Topics {
		switch {
		case !s.wants(topic):
		case topic.Err != sarama.ErrNoError:
			found.problem = errors.Join(found.problem, fmt.Errorf("topic %s: %w", topic.Name, topic.Err))
		default:
			found.ids[topic.Name] = topic.Uuid
			for _, p := range topic.Partitions {
				found.partitions = append(found.partitions, partition{topic.Name, p.ID})
			}
		}
	}
	return found, nil
}
