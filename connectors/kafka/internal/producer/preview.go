package producer

import (
	"fmt"
	"strconv"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
)

// Address returns an event's topic, and its partition if that is known without asking the brokers.
func (r *Routing) Address(e pipeline.Event) (map[string]string, error) {
	topic, err := r.appendTopic(nil, r.Topic.Expander(r.Clock), e)
	if err != nil {
		return nil, err
	}
	if !client.ValidTopicName(topic) {
		return nil, r.illegalTopic()
	}
	address := map[string]string{"topic": string(topic)}
	if named := r.namedPartition(e); named != nil {
		index, err := strconv.ParseUint(string(named), 10, 31)
		if err != nil {
			return nil, fmt.Errorf("header %q is not a partition of topic %s", r.PartitionHeader, topic)
		}
		address["partition"] = fmt.Sprint(index)
	} else if r.Partition != nil {
		address["partition"] = fmt.Sprint(*r.Partition)
	}
	return address, nil
}
