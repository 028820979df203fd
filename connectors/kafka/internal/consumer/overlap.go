package consumer

import (
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
)

// Scope is what a source or a channel reads, as far as its config tells. Two of them in one group whose scopes overlap
// would each get only a part of the records, which is seldom meant.
type Scope struct {
	// Addresses tell the cluster: they are those of its brokers, or of its ZooKeeper.
	Addresses    []string
	Subscription Subscription
	// Shared says that the component is meant to divide the records with others.
	Shared bool
}

// CheckBeside fails if another component of the same group has a scope that overlaps s.
func (s Scope) CheckBeside(component any) error {
	scoped, ok := component.(interface{ Scope() Scope })
	if !ok {
		return nil
	}
	other := scoped.Scope()
	sameCluster := slices.ContainsFunc(s.Addresses, func(addr string) bool { return slices.Contains(other.Addresses, addr) })
	topic := commonTopic(s.Subscription, other.Subscription)
	if !sameCluster || topic == "" || s.Shared || other.Shared {
		return nil
	}
	return fmt.Errorf("each record of %q would reach only one of the two. To send every record both ways, "+
		"use one source and list several channels, or give each reader its own group. "+
		"To divide the records, set share_group = true on a source", topic)
}

// commonTopic returns a topic or pattern that both read, or "". Different patterns are taken not to overlap.
func commonTopic(a, b Subscription) string {
	for _, topic := range slices.Concat(a.Topics, b.Topics) {
		if a.includes(topic, client.TopicMetadata{}) && b.includes(topic, client.TopicMetadata{}) {
			return topic
		}
	}
	if a.TopicPattern == b.TopicPattern {
		return a.TopicPattern
	}
	return ""
}
