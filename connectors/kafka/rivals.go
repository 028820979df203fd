package kafka

import (
	"fmt"
	"slices"
)

// reach is what a member of a group reads, as far as its config tells.
type reach struct {
	addresses []string
	subscription
	// shares says that it is meant to divide the records with others.
	shares bool
}

func (s *source) reach() reach {
	if s.discovers {
		return reach{[]string{s.ZooKeeper}, s.subscription, s.ShareGroup}
	}
	return reach{s.Brokers, s.subscription, s.ShareGroup}
}

func (c *channel) reach() reach {
	return reach{addresses: c.Brokers, subscription: subscription{Topics: []string{c.Topic}}}
}

// ConsumerGroup and CheckBeside let the agent refuse two readers that would take records from each other.
func (m *membership) ConsumerGroup() string { return m.Group }

func (s *source) CheckBeside(other any) error  { return s.reach().checkBeside(other) }
func (c *channel) CheckBeside(other any) error { return c.reach().checkBeside(other) }

func (r reach) checkBeside(other any) error {
	reader, ok := other.(interface{ reach() reach })
	if !ok {
		return nil
	}
	rival := reader.reach()
	sameCluster := slices.ContainsFunc(r.addresses, func(addr string) bool { return slices.Contains(rival.addresses, addr) })
	topic := r.commonTopic(rival)
	if !sameCluster || topic == "" || r.shares || rival.shares {
		return nil
	}
	return fmt.Errorf("each record of %q would reach only one of the two. To send every record both ways, "+
		"use one source and list several channels, or give each reader its own group. To divide the records, set share_group = true on a source", topic)
}

// commonTopic returns a topic or pattern that both read, or "". Different patterns are taken not to overlap.
func (r reach) commonTopic(rival reach) string {
	for _, topic := range slices.Concat(r.Topics, rival.Topics) {
		if r.wants(topic, layout{}) && rival.wants(topic, layout{}) {
			return topic
		}
	}
	if r.TopicPattern == rival.TopicPattern {
		return r.TopicPattern
	}
	return ""
}
