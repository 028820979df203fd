package consumer

import (
	"errors"
	"fmt"
	"strings"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/changelog"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
)

// unknown stands for an offset or an epoch that is not known.
const unknown = -1

// position is where to read on in a partition, with what it takes to notice that the log before it has changed.
type position struct {
	offset int64
	// No record before offset has a leader epoch above this one.
	epoch int32
	// since is the offset from which the records that were read had just that epoch.
	since int64
}

// offsetOnly returns a position that says nothing of the log before it.
func offsetOnly(offset int64) position { return position{offset, unknown, unknown} }

// metadataFormat is that of a commit's metadata. The epoch is committed in Kafka's own field too, but some clients fill
// that with 0, so only the metadata is believed. Version 1 has just the topic's id, and is read as no metadata.
const metadataFormat = "sluice/2 cluster=%q topic=%q id=%q epoch=%d since=%d"

func newCommit(topic string, id client.TopicIdentity, at position) client.Commit {
	metadata := fmt.Sprintf(metadataFormat, id.ClusterID, topic, id.TopicID.String(), at.epoch, at.since)
	return client.Commit{Offset: at.offset, Metadata: metadata}
}

// positionOf returns where a commit says to read on in a topic, if it does.
//
// Kafka deletes a topic's offsets with the topic, but a reader may commit once more before it notices. Such a commit
// names this cluster and topic with another id, and is void. One that names another cluster or topic was copied by a
// mirror, which translates the offset and not the epoch.
func positionOf(c client.Commit, topic string, id client.TopicIdentity) (_ position, applies bool) {
	var cluster, name, topicID string
	at := position{offset: c.Offset}
	_, err := fmt.Sscanf(c.Metadata, metadataFormat, &cluster, &name, &topicID, &at.epoch, &at.since)
	switch {
	case c.Offset < 0:
		return offsetOnly(unknown), false
	case err != nil || cluster != id.ClusterID || name != topic:
		return offsetOnly(c.Offset), true
	case topicID == id.TopicID.String():
		return at, true
	case topicID == sarama.Uuid{}.String() || !id.HasTopicID(): // the brokers were upgraded
		return offsetOnly(c.Offset), true
	}
	return offsetOnly(unknown), false
}

// stateFormat follows metadataFormat if filter state goes with the offset. A release that knows no state ignores it.
const stateFormat = " state=%q offset=%d"

func withCheckpoint(c client.Commit, checkpoint changelog.Checkpoint) client.Commit {
	if checkpoint != "" {
		c.Metadata += fmt.Sprintf(stateFormat, checkpoint, c.Offset)
	}
	return c
}

func namesCheckpoint(c client.Commit) bool {
	return strings.HasPrefix(c.Metadata, "sluice/") && strings.Contains(c.Metadata, ` state="`)
}

// checkpointOf returns the filter state that goes with a commit. That is none if the commit is void, or if a tool made
// it and dropped the metadata. If a tool has kept the metadata and changed the offset, there is state that does not fit.
func checkpointOf(c client.Commit, topic string, id client.TopicIdentity) (checkpoint changelog.Checkpoint, _ error) {
	if _, applies := positionOf(c, topic, id); !applies || !namesCheckpoint(c) {
		return "", nil
	}
	var cluster, name, topicID string
	var at position
	_, err := fmt.Sscanf(c.Metadata, metadataFormat+stateFormat, &cluster, &name, &topicID, &at.epoch, &at.since, &checkpoint, &at.offset)
	switch {
	case err != nil:
		return "", changelog.Unusable(errors.New("this release cannot read the metadata of the group's offset"))
	case cluster != id.ClusterID || name != topic:
		return "", changelog.Unusable(errors.New("the group's offset was copied from another cluster or topic, and the state fits only there"))
	case at.offset != c.Offset:
		return "", changelog.Unusable(fmt.Errorf("it is that of offset %d, and another program has moved the group to %d", at.offset, c.Offset))
	}
	return checkpoint, nil
}

// isStateless reports whether a commit is one of Sluice's own for this topic, which says that there is no state.
func isStateless(c client.Commit, topic string, id client.TopicIdentity) bool {
	at, _ := positionOf(c, topic, id)
	return c == newCommit(topic, id, at)
}
