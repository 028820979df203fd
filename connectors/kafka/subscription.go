package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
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

func (m *membership) instanceID() *string {
	if m.InstanceID == "" {
		return nil
	}
	return &m.InstanceID
}

func (m *membership) isolation() sarama.IsolationLevel {
	if m.ReadCommitted {
		return sarama.ReadCommitted
	}
	return sarama.ReadUncommitted
}

// readTimeout is how long a leader may be silent.
func (m *membership) readTimeout() time.Duration { return min(m.SessionTimeout/2, maxSilence) }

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

func (s *subscription) wants(name string, topic layout) bool {
	if s.pattern == nil {
		return slices.Contains(s.Topics, name)
	}
	return !topic.internal && s.pattern.FindString(name) == name
}

// catalog is the subscribed topics that exist.
type catalog struct {
	topics map[string]layout
	// problem says why a topic that was asked for is not here.
	problem error
}

func (c catalog) leaders() map[partition]leader {
	leaders := map[partition]leader{}
	for name, topic := range c.topics {
		for index, l := range topic.leaders {
			leaders[partition{name, int32(index)}] = l
		}
	}
	return leaders
}

func (s *subscription) find(ctx context.Context, c *client) (catalog, error) {
	layouts, err := c.describe(ctx, s.Topics...)
	if err != nil {
		return catalog{}, fmt.Errorf("list topics: %w", err)
	}
	found := catalog{topics: map[string]layout{}}
	for _, name := range slices.Sorted(maps.Keys(layouts)) {
		switch topic := layouts[name]; {
		case !s.wants(name, topic):
		case topic.err != nil:
			found.problem = errors.Join(found.problem, fmt.Errorf("topic %s: %w", name, topic.err))
		default:
			found.topics[name] = topic
		}
	}
	return found, nil
}
