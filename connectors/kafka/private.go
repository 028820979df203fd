package kafka

import (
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
