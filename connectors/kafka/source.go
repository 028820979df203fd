package kafka

import (
	"context"
	_ "embed"
	"errors"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed source.toml
var sourceSample string

// Source reads topics as a member of a consumer group.
var Source = pipeline.DefineSource[source]("kafka", sourceSample)

type source struct {
	cluster
	subscription
	membership
	codec
	ZooKeeper   string  `toml:"zookeeper"`
	TopicHeader *string `toml:"topic_header"`
	ShareGroup  bool    `toml:"share_group"`

	env pipeline.Env
}

func (s *source) Check(pipeline.Env) error {
	s.discovers, s.topicAs = s.ZooKeeper != "", s.TopicHeader
	if s.discovers && len(s.Brokers) > 0 {
		return pipeline.KeyErrorf("zookeeper", "set brokers or zookeeper, not both")
	}
	if strings.Contains(s.ZooKeeper, "://") || strings.Contains(s.ZooKeeper, "@") {
		return pipeline.KeyErrorf("zookeeper", `it takes no scheme and no user; write it like "zk1:2181,zk2:2181/kafka"`)
	}
	return errors.Join(s.cluster.check(), s.subscription.check(), s.membership.check(), s.codec.check())
}

func (s *source) Open(_ context.Context, env pipeline.Env) error {
	s.env = env
	return nil
}

func (*source) Traits() pipeline.SourceTraits {
	return pipeline.SourceTraits{Recovery: pipeline.Rewound}
}

func (s *source) Run(ctx context.Context, in pipeline.Intake) (err error) {
	if s.discovers {
		if s.Brokers, err = s.brokersIn(ctx, s.ZooKeeper); ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
	}
	c := consumer{cluster: &s.cluster, subscription: &s.subscription, membership: &s.membership, codec: &s.codec, env: s.env, to: intake{in}}
	return c.run(ctx)
}

// intake makes the pipeline a consumer's receiver.
type intake struct{ pipeline.Intake }

func (in intake) Origin(key string) stream { return in.Intake.Origin(key) }
