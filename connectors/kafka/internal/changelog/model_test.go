package changelog

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/state"
)

// model is a source partition that passes from agent to agent. The earlier ones go on as zombies.
type model struct {
	*testing.T
	random *rand.Rand
	topic  *fakeTopic
	// agents ends with the partition's owner.
	agents []agent
	// committed is the checkpoint that the group has, and want the state that goes with it.
	committed Checkpoint
	want      map[string][]state.Change
}

type agent struct {
	log    *Log
	origin *fakeOrigin
}

func TestANewOwnerGetsExactlyTheCommittedState(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		m := &model{T: t, random: random, want: map[string][]state.Change{}}
		m.topic = &fakeTopic{fails: func() bool { return random.IntN(12) == 0 }}
		m.move()
		for range 200 {
			m.step()
		}
		m.checkNothingElseIsKept()
		if t.Failed() {
			t.Fatalf("the seed is %d", seed)
		}
	}
}

func (m *model) step() {
	owner := len(m.agents) - 1
	who := owner
	if m.random.IntN(4) == 0 {
		who = m.random.IntN(len(m.agents))
	}
	a := m.agents[who]
	switch m.random.IntN(12) {
	case 0:
		m.move()
	case 1:
		m.topic.compact()
	case 2:
		_ = a.log.Sweep(m.Context())
	case 3:
		a.log.Full()
	case 4, 5, 6:
		m.tryCommit(a, who == owner)
	default:
		m.change(a.origin)
	}
}

func (m *model) change(origin *fakeOrigin) {
	filter := []string{"once", "count"}[m.random.IntN(2)]
	if m.random.IntN(30) == 0 {
		delete(origin.state, filter) // it starts afresh
	}
	data := make([]byte, []int{0, 10, 3000, pieceBytes - 2, 2 * pieceBytes}[m.random.IntN(5)])
	for i := 0; i < len(data); i += 7 {
		data[i] = byte(m.random.Uint32())
	}
	origin.change(filter, data, []int{0, 0, 0, 1, 2, 100}[m.random.IntN(6)])
}

// tryCommit may lose the commit or its response. The group refuses a zombie's.
func (m *model) tryCommit(a agent, isOwner bool) {
	position, checkpoint, err := a.log.Flush(m.Context())
	if err != nil || !isOwner || m.random.IntN(8) == 0 {
		return
	}
	if position != a.origin.position {
		m.Errorf("the position is %d, want %d", position, a.origin.position)
	}
	m.committed = checkpoint
	m.want = maps.Clone(a.origin.state)
	if m.random.IntN(8) > 0 {
		a.log.Committed()
	}
}

func (m *model) move() {
	l, origin := open(m, m.topic.store("g"), logs(0), m.committed)
	if m.committed == "" {
		l.FindLeftovers(m.Context())
	}
	if !reflect.DeepEqual(origin.state, m.want) {
		m.Errorf("checkpoint %s gives another state than was committed", m.committed)
	}
	m.agents = append(m.agents, agent{l, origin})
}

// checkNothingElseIsKept replaces all state with two small changes, which need two pieces and a manifest.
func (m *model) checkNothingElseIsKept() {
	m.topic.fails = nil
	m.move()
	owner := m.agents[len(m.agents)-1]
	owner.origin.change("once", []byte("a"), 1000)
	owner.origin.change("count", []byte("b"), 1000)
	commit(m, owner.log)
	m.topic.compact()
	if len(m.topic.records) != 3 {
		m.Errorf("%d records are left, want 3", len(m.topic.records))
	}
}
