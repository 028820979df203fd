package kafka

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/codec"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/consumer"
	"github.com/sluice-stream/sluice/pipeline"
)

type source struct {
	client.Cluster
	consumer.Subscription
	consumer.Membership
	codec.Mapping
	ZooKeeper   string  `toml:"zookeeper"`
	TopicHeader *string `toml:"topic_header"`
	ShareGroup  bool    `toml:"share_group"`
	StateTopic  string  `toml:"state_topic"`

	env pipeline.Env
}

func (s *source) Check(pipeline.Env) error {
	if s.ZooKeeper != "" && len(s.Brokers) > 0 {
		return pipeline.KeyErrorf("zookeeper", "set brokers or zookeeper, not both")
	}
	if strings.Contains(s.ZooKeeper, "://") || strings.Contains(s.ZooKeeper, "@") {
		return pipeline.KeyErrorf("zookeeper", `it takes no scheme and no user; write it like "zk1:2181,zk2:2181/kafka"`)
	}
	checkCluster := s.Cluster.Check
	if s.ZooKeeper != "" {
		checkCluster = s.CheckSecurity
	}
	stateTopic := cmp.Or(s.StateTopic, consumer.DefaultStateTopic(s.Group))
	return errors.Join(checkCluster(), s.Subscription.Check(), s.CarryState(stateTopic), s.Membership.Check(), s.Mapping.Check())
}

// CarriesState tells the agent that each partition has filter state of its own, which the source stores.
func (*source) CarriesState() {}

func (s *source) Scope() consumer.Scope {
	scope := consumer.Scope{Addresses: s.Brokers, Subscription: s.Subscription, Shared: s.ShareGroup}
	if s.ZooKeeper != "" {
		scope.Addresses = []string{s.ZooKeeper}
	}
	return scope
}

// CheckBeside refuses another member of the source's group that would take records from it.
func (s *source) CheckBeside(other any) error { return s.Scope().CheckBeside(other) }

func (s *source) Open(_ context.Context, env pipeline.Env) error {
	s.env = env
	return nil
}

func (*source) Traits() pipeline.SourceTraits {
	return pipeline.SourceTraits{Recovery: pipeline.Rewound}
}

func (s *source) Run(ctx context.Context, in pipeline.Intake) error {
	if s.ZooKeeper != "" {
		brokers, err := s.BrokersInZooKeeper(ctx, s.ZooKeeper)
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		s.Brokers = brokers
	}
	return consumer.Run(ctx, consumer.Config{
		Cluster:      &s.Cluster,
		Membership:   s.Membership,
		Subscription: s.Subscription,
		Codec:        codec.ForSource(s.Mapping, s.TopicHeader),
		Receiver:     intake{in},
		Env:          s.env,
	})
}

// intake makes the pipeline a consumer's receiver.
type intake struct{ pipeline.Intake }

func (in intake) Origin(key string) consumer.Origin { return in.Intake.Origin(key) }
