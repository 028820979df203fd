package consumer

import (
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
)

func identity(cluster string, topicID byte) client.TopicIdentity {
	return client.TopicIdentity{ClusterID: cluster, TopicID: sarama.Uuid{topicID}}
}

func TestWhichCommitsApply(t *testing.T) {
	here := identity("here", 1)
	at := position{60, 3, 40}
	for name, c := range map[string]struct {
		commit client.Commit
		want   position
	}{
		"its own":             {newCommit("t", here, at), at},
		"none":                {client.Commit{Offset: -1}, offsetOnly(unknown)},
		"another client's":    {client.Commit{Offset: 60}, offsetOnly(60)},
		"of version 1":        {client.Commit{Offset: 60, Metadata: "sluice/1 topic=other"}, offsetOnly(60)},
		"from a mirror":       {newCommit("t", identity("there", 2), at), offsetOnly(60)},
		"from a renamed copy": {newCommit("original", identity("here", 2), at), offsetOnly(60)},
		"before topic ids":    {newCommit("t", identity("here", 0), at), offsetOnly(60)},
		"of a deleted topic":  {newCommit("t", identity("here", 2), at), offsetOnly(unknown)},
	} {
		if got, applies := positionOf(c.commit, "t", here); got != c.want || applies != (c.want.offset != unknown) {
			t.Errorf("%s: got %v and %t, want %v", name, got, applies, c.want)
		}
	}
}

func FuzzMetadataNeverChangesTheOffset(f *testing.F) {
	f.Add("a cluster", int32(3), int64(-1), `sluice/2 cluster="`)
	f.Fuzz(func(t *testing.T, cluster string, epoch int32, since int64, metadata string) {
		id := identity(cluster, 1)
		want := position{60, epoch, since}
		if got, _ := positionOf(newCommit("t", id, want), "t", id); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
		if got, applies := positionOf(client.Commit{Offset: 60, Metadata: metadata}, "t", id); applies && got.offset != 60 {
			t.Errorf("%q gives %v", metadata, got)
		}
	})
}

func TestTheStoredFormOfACommit(t *testing.T) {
	const want = `sluice/2 cluster="here" topic="t" id="AQAAAAAAAAAAAAAAAAAAAA" epoch=3 since=40`
	if got := newCommit("t", identity("here", 1), position{60, 3, 40}); got.Offset != 60 || got.Metadata != want {
		t.Errorf("got %+v", got)
	}
}
