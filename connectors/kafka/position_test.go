package kafka

import (
	"testing"

	"github.com/IBM/sarama"
)

func TestWhichCommitsApply(t *testing.T) {
	here := logID{"here", sarama.Uuid{1}}
	at := position{60, 3, 40}
	for name, c := range map[string]struct {
		commit commit
		want   position
	}{
		"its own":             {newCommit("t", here, at), at},
		"none":                {commit{offset: -1}, bare(unknown)},
		"another client's":    {commit{offset: 60}, bare(60)},
		"of version 1":        {commit{60, "sluice/1 topic=other"}, bare(60)},
		"from a mirror":       {newCommit("t", logID{"there", sarama.Uuid{2}}, at), bare(60)},
		"from a renamed copy": {newCommit("original", logID{"here", sarama.Uuid{2}}, at), bare(60)},
		"before topic ids":    {newCommit("t", logID{cluster: "here"}, at), bare(60)},
		"of a deleted topic":  {newCommit("t", logID{"here", sarama.Uuid{2}}, at), bare(unknown)},
	} {
		if got, applies := c.commit.position("t", here); got != c.want || applies != (c.want.offset != unknown) {
			t.Errorf("%s: got %v and %t, want %v", name, got, applies, c.want)
		}
	}
}

func FuzzANoteNeverChangesTheOffset(f *testing.F) {
	f.Add("a cluster", int32(3), int64(-1), `sluice/2 cluster="`)
	f.Fuzz(func(t *testing.T, cluster string, epoch int32, since int64, note string) {
		id := logID{cluster, sarama.Uuid{1}}
		want := position{60, epoch, since}
		if got, _ := newCommit("t", id, want).position("t", id); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
		if got, applies := (commit{60, note}).position("t", id); applies && got.offset != 60 {
			t.Errorf("%q gives %v", note, got)
		}
	})
}
