package kafka

import (
	"fmt"

	"github.com/IBM/sarama"
)

// unknown stands for an offset or an epoch that is not known.
const unknown = -1

// position is where to read on in a partition, with what it takes to notice that the log before it has changed.
type position struct {
	offset int64
	// No record before offset has an epoch above this one.
	epoch int32
	// since is the offset from which the records that were read had just that epoch.
	since int64
}

// bare returns a position that says nothing of the log before it.
func bare(offset int64) position { return position{offset, unknown, unknown} }

// commit is a group's offset in a partition, and the note that is stored with it.
type commit struct {
	offset int64
	note   string
}

// noteFormat is that of a commit's note. The epoch is committed in Kafka's own field too, but some clients fill that
// with 0, so only the note is believed. A note of version 1 has just the topic's id, and is read as no note.
const noteFormat = "sluice/2 cluster=%q topic=%q id=%q epoch=%d since=%d"

func newCommit(topic string, id logID, at position) commit {
	return commit{at.offset, fmt.Sprintf(noteFormat, id.cluster, topic, id.topicID.String(), at.epoch, at.since)}
}

// position returns where a commit says to read on in a topic, if it does.
//
// Kafka deletes a topic's offsets with the topic, but a reader may commit once more before it notices. Such a commit
// names this cluster and topic with another id, and is void. One that names another cluster or topic was copied by a
// mirror, which translates the offset and not the epoch.
func (c commit) position(topic string, id logID) (_ position, applies bool) {
	var cluster, name, topicID string
	at := position{offset: c.offset}
	_, err := fmt.Sscanf(c.note, noteFormat, &cluster, &name, &topicID, &at.epoch, &at.since)
	switch {
	case c.offset < 0:
		return bare(unknown), false
	case err != nil || cluster != id.cluster || name != topic:
		return bare(c.offset), true
	case topicID == id.topicID.String():
		return at, true
	case topicID == sarama.Uuid{}.String() || !id.hasTopicID(): // the brokers were upgraded
		return bare(c.offset), true
	}
	return bare(unknown), false
}
