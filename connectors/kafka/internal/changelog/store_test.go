package changelog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want %q", err, part)
		}
	}
}

func TestStateThatIsNotWholeIsNeverRestored(t *testing.T) {
	whole := new(fakeTopic)
	l, origin := open(t, whole.store("g"), logs(0), "")
	origin.change("once", make([]byte, 3*pieceBytes), 0)
	checkpoint := commit(t, l)
	refuse := func(s *Store, from Checkpoint, why string) {
		t.Helper()
		origin := new(fakeOrigin)
		_, err := s.Open(t.Context(), logs(0), from, origin)
		if !errors.Is(err, ErrUnusable) || origin.state != nil {
			t.Errorf("%s: got %v and %d filters", why, err, len(origin.state))
		}
		wantError(t, err, why, "--reset-offsets")
	}
	for i, r := range whole.records {
		damaged := &fakeTopic{id: 1, records: slices.Delete(slices.Clone(whole.records), i, i+1)}
		refuse(damaged.store("g"), checkpoint, "is missing")
		damaged.records = append(damaged.records, record{r.owner, r.id, r.value[:len(r.value)-1]})
		refuse(damaged.store("g"), checkpoint, "is damaged")
		damaged.records = append(damaged.records, record{r.owner, r.id, []byte{2}})
		refuse(damaged.store("g"), checkpoint, "newer release")
	}
	refuse(new(fakeTopic).store("g"), checkpoint, "is gone")
	refuse(whole.store("another group"), checkpoint, "is missing")
	refuse(whole.store("g"), "1/earlier/0/00000000000000ab-7", `state_topic = "earlier"`)
	refuse(whole.store("g"), "1/states/1/00000000000000ab-7", "is gone")
	refuse(whole.store("g"), "2/whatever", "newer release")
}

func TestNothingIsCommittedOnceTheTopicIsDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for id, want := range map[byte]string{0: "is gone", 2: "made again"} {
			topic := new(fakeTopic)
			l, origin := open(t, topic.store("g"), logs(0), "")
			origin.change("once", nil, 0)
			commit(t, l)
			*topic = fakeTopic{id: id}
			origin.change("once", nil, 0)
			_, _, err := l.Flush(t.Context())
			wantError(t, err, want, "--reset-offsets")
		}
	})
}

func TestASourceWithoutStateMakesNoTopic(t *testing.T) {
	topic := new(fakeTopic)
	l, _ := open(t, topic.store("g"), logs(0), "")
	if l.FindLeftovers(t.Context()) || commit(t, l) != "" || topic.id != 0 {
		t.Error("it has found or made state")
	}
}

func TestALogIsFullUntilItsChangesAreWritten(t *testing.T) {
	topic := new(fakeTopic)
	s := topic.store("g")
	l, origin := open(t, s, logs(0), "")
	for index := range int32(63) {
		open(t, s, logs(index+1), "")
	}
	expect := func(when string, want bool) {
		t.Helper()
		if l.Full() != want {
			t.Errorf("%s: want %t", when, want)
		}
	}
	share := make([]byte, maxUnwrittenBytes/64)
	origin.change("once", share[:1000], 0)
	expect("within its share", false)
	origin.change("once", share, 0)
	expect("over its share", true)
	origin.change("once", nil, 2)
	expect("after a change that replaces those", false)

	topic.fails = func() bool { return true }
	_, _, err := l.Flush(t.Context())
	wantError(t, err, errFault.Error())
	expect("while writing fails", true)
	topic.fails = nil
	commit(t, l)
	expect("after a flush", false)
}

func TestClosingTellsWhetherTheStateHasChangedSinceTheCommit(t *testing.T) {
	for name, c := range map[string]struct {
		afterCommit func(*Log, *fakeOrigin)
		want        bool
	}{
		"only the position": {func(_ *Log, o *fakeOrigin) { o.position++ }, true},
		"a change":          {func(_ *Log, o *fakeOrigin) { o.change("once", nil, 0) }, false},
		"a written change": {func(l *Log, o *fakeOrigin) {
			o.change("once", nil, 0)
			_, _, _ = l.Flush(context.Background())
		}, false},
	} {
		l, origin := open(t, new(fakeTopic).store("g"), logs(0), "")
		origin.change("once", nil, 0)
		commit(t, l)
		c.afterCommit(l, origin)
		if position, same := l.Close(); position != 2 || same != c.want {
			t.Errorf("%s: got %d and %t", name, position, same)
		}
	}
}

func TestManyPartitionsShareAPassAlongTheTopic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		topic := new(fakeTopic)
		s := topic.store("g")
		var checkpoints []Checkpoint
		for index := range int32(100) {
			l, origin := open(t, s, logs(index), "")
			origin.change("once", fmt.Append(nil, index), 0)
			checkpoints = append(checkpoints, commit(t, l))
		}
		passes := 0
		allWait := make(chan struct{})
		topic.beforeRead = func() {
			passes++
			<-allWait
		}
		var readers sync.WaitGroup
		for index, checkpoint := range checkpoints {
			readers.Go(func() {
				origin := new(fakeOrigin)
				_, err := s.Open(t.Context(), logs(int32(index)), checkpoint, origin)
				if err != nil || string(origin.state["once"][0].Data) != fmt.Sprint(index) {
					t.Errorf("partition %d gets %v and %v", index, origin.state, err)
				}
			})
		}
		synctest.Wait()
		close(allWait)
		readers.Wait()
		if passes > 2 {
			t.Errorf("the topic was read %d times", passes)
		}
	})
}
