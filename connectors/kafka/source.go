package kafka

import (
	"context"
	_ "embed"
	"errors"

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

	env pipeline.Env
}

func (s *source) Check(pipeline.Env) error {
	return errors.Join(s.cluster.check(), s.subscription.check(), s.membership.check(), s.codec.check())
}

func (s *source) Open(_ context.Context, env pipeline.Env) error {
	s.env = env
	return nil
}

func (*source) Recovery() pipeline.Recovery { return pipeline.Rewound }

func (s *source) Run(ctx context.Context, in pipeline.Intake) error {
	c := consumer{cluster: &s.cluster, subscription: &s.subscription, membership: &s.membership, codec: &s.codec, env: s.env, to: intake{in}}
	return c.run(ctx)
}

// intake makes the pipeline a consumer's receiver.
type intake struct{ pipeline.Intake }

func (in intake) Origin(key string) stream { return in.Intake.Origin(key) }
