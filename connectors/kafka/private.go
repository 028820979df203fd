package kafka

import (
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
)

// showTopic returns a topic's name for a message. One that an event chose is private.
func (p *producer) showTopic(name string) string {
	if fixed, _ := p.Topic.Constant(); name == fixed {
		return name
	}
	return pipeline.Private(name)
}

// showLane is showTopic for a partition.
func (p *producer) showLane(l *lane) string { return partition{p.showTopic(l.topic), l.index}.String() }

// withoutTopic is an error of a metadata request, less the topic's name that sarama puts before the cause.
type withoutTopic struct {
	err   error
	topic string
}

func (e withoutTopic) Error() string { return strings.TrimPrefix(e.err.Error(), e.topic+": ") }
func (e withoutTopic) Unwrap() error { return e.err }
