package servers

import (
	"context"
	"errors"
	"sync"
)

// KafkaCluster is three brokers, by id. Broker 1 is also the only controller, so a test may take down either of the
// others, or both.
type KafkaCluster map[int32]*Kafka

// StartKafkaCluster returns a cluster whose brokers all have these properties. Close it when done.
func StartKafkaCluster(ctx context.Context, properties map[string]string) (KafkaCluster, error) {
	controllerPort, err := freePort()
	if err != nil {
		return nil, err
	}
	clusterID := newClusterID()
	var (
		starting sync.WaitGroup
		brokers  [3]*Kafka
		errs     [3]error
	)
	for i := range brokers {
		starting.Go(func() {
			node := &Kafka{node: i + 1, clusterID: clusterID, controllerPort: controllerPort}
			brokers[i], errs[i] = startKafkaNode(ctx, KafkaConfig{Properties: properties}, node)
		})
	}
	starting.Wait()
	cluster := KafkaCluster{}
	for i, broker := range brokers {
		if broker != nil {
			cluster[int32(i+1)] = broker
		}
	}
	if err := errors.Join(errs[:]...); err != nil {
		return nil, errors.Join(err, cluster.Close())
	}
	return cluster, nil
}

// Close kills the brokers and deletes their data.
func (c KafkaCluster) Close() error {
	var errs []error
	for _, broker := range c {
		errs = append(errs, broker.Close())
	}
	return errors.Join(errs...)
}
