package consumer

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/changelog"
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

func TestWhichStateGoesWithACommit(t *testing.T) {
	here := identity("here", 1)
	const checkpoint = "1/states/0/00000000000000ab-7"
	commit := func(topic string, id client.TopicIdentity) client.Commit {
		return withCheckpoint(newCommit(topic, id, position{60, 3, 40}), checkpoint)
	}
	own := commit("t", here)
	for name, c := range map[string]struct {
		commit  client.Commit
		want    changelog.Checkpoint
		refusal string
	}{
		"its own":            {own, checkpoint, ""},
		"before topic ids":   {commit("t", identity("here", 0)), checkpoint, ""},
		"with no state":      {newCommit("t", here, position{60, 3, 40}), "", ""},
		"after a reset":      {client.Commit{Offset: 60}, "", ""},
		"of a deleted topic": {commit("t", identity("here", 2)), "", ""},
		"from a mirror":      {commit("t", identity("there", 2)), "", "another cluster"},
		"moved by a tool":    {client.Commit{Offset: 10, Metadata: own.Metadata}, "", "moved the group to 10"},
		"cut short":          {client.Commit{Offset: 60, Metadata: own.Metadata[:len(own.Metadata)-12]}, "", "cannot read"},
	} {
		got, err := checkpointOf(c.commit, "t", here)
		if got != c.want || errors.Is(err, changelog.ErrUnusable) != (c.refusal != "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s: got %q and %v", name, got, err)
		}
	}
}

func TestACheckpointOnlyAddsToTheMetadata(t *testing.T) {
	const want = `sluice/2 cluster="here" topic="t" id="AQAAAAAAAAAAAAAAAAAAAA" epoch=3 since=40 state="1/states/0/00000000000000ab-7" offset=60`
	here := identity("here", 1)
	at := position{60, 3, 40}
	commit := withCheckpoint(newCommit("t", here, at), "1/states/0/00000000000000ab-7")
	if got, _ := positionOf(commit, "t", here); commit.Metadata != want || got != at {
		t.Errorf("got %+v, which gives %v", commit, got)
	}
}

func TestTheStoredFormOfACommit(t *testing.T) {
	const want = `sluice/2 cluster="here" topic="t" id="AQAAAAAAAAAAAAAAAAAAAA" epoch=3 since=40`
	if got := newCommit("t", identity("here", 1), position{60, 3, 40}); got.Offset != 60 || got.Metadata != want {
		t.Errorf("got %+v", got)
	}
}
