//go:build integration

package kafka

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

var stateFaults = flag.Int("state-faults", 0, "how many random faults to add to the test of filter state")

const (
	clicksTopic      = "clicks"
	clicksPartitions = 6
	usersInPartition = 8
	clicksStateTopic = "clicks-state"
	// roundMillis is how far the clicks' time moves in each round. A window stays open for about three rounds.
	roundMillis  = 35_000
	windowMillis = 60_000
	firstMillis  = 1_700_000_040_000
)

// clicks is a stream with duplicates, and the two agents that count it for each user and minute.
type clicks struct {
	*testing.T
	random *rand.Rand
	group  string
	agents [2]*binary.Process
	// logs holds those of the agents that have ended.
	logs string
	pace *time.Ticker

	rounds int
	// sent counts the records of each partition, and want holds the number of distinct clicks in each row.
	sent [clicksPartitions]int64
	want map[row]int
}

type row struct {
	user  string
	start int64
}

func TestCountsAreExactWhilePartitionsMoveBetweenAgents(t *testing.T) {
	c := &clicks{
		T: t, random: rand.New(rand.NewPCG(1, 2)), group: groupOn(movable, "counters"),
		pace: time.NewTicker(100 * time.Millisecond), want: map[row]int{},
	}
	newTopic(t, clicksTopic, slices.Repeat(onBroker1, clicksPartitions))
	newTopic(t, clicksStateTopic, [][]int32{{2, 3, 1}, {3, 1, 2}}, "cleanup.policy", "compact", "min.insync.replicas", "2",
		"min.cleanable.dirty.ratio", "0", "segment.ms", "500", "delete.retention.ms", "0")
	newTopic(t, "counts", onBroker1)
	newTopic(t, "undisturbed", onBroker1)
	c.start(0)
	c.start(1)
	c.awaitShared()

	faults := []func(agent int){c.kill, c.freeze, c.stop}
	for i, fault := range faults {
		fault(i % 2)
	}
	faults = append(faults, c.killBoth, c.killWhileJoining, c.freezeBroker)
	for range *stateFaults {
		faults[c.random.IntN(len(faults))](c.random.IntN(2))
	}
	c.awaitCompaction()
	c.awaitCommitted()
	c.agents[0].Stop()
	c.agents[1].Stop()

	// This agent has no records left to read, only windows to close.
	counter(t, c.group, "counts").Run(t, 0, "run", "agent.toml", "--drain", "--close-windows")
	counter(t, groupOn(steady, "undisturbed"), "undisturbed").Run(t, 0, "run", "agent.toml", "--drain", "--close-windows")
	rows := c.rowsIn("counts")
	binary.SameSet(t, "the rows", rows, c.rowsIn("undisturbed"))
	c.checkCounts(rows)
	t.Logf("state was restored %d times", strings.Count(c.logs, "state is restored"))
	if logs := c.logs + c.agents[0].Stderr() + c.agents[1].Stderr(); strings.Contains(logs, "cannot be restored") {
		t.Errorf("a partition was held:\n%s", logs)
	}
}

// counter returns the directory of a new agent, so that all state must come from Kafka.
func counter(t testing.TB, group, output string) binary.Shell {
	source := kafkaKeys() + fmt.Sprintf("topics = ['%s']\ngroup = '%s'\nstate_topic = '%s'\n", clicksTopic, group, clicksStateTopic) +
		"session_timeout = '2s'\ncommit_interval = '700ms'\ninterceptors = ['once', 'count']"
	s := agent(t, source, keysOf(brokers[1].Addr)+"id_header = 'id'\ntopic = '"+output+"'")
	s.Append(t, "agent.toml", `
		[interceptors.once]
		type = "dedupe"
		key = "body.id"
		within = "5m"
		event_time = "body.time"
		[interceptors.count]
		type = "reduce"
		group_by = ["body.user"]
		window = "1m"
		event_time = "body.time"
		idle = "1h"
	`)
	return s
}

func (c *clicks) start(i int) {
	if c.agents[i] != nil {
		c.logs += c.agents[i].Stderr()
	}
	c.agents[i] = start(c.T, counter(c.T, c.group, "counts"))
}

// awaitNewRows returns just when rows have come out, which are then seldom committed.
func (c *clicks) awaitNewRows() {
	_, before := storedRecords(c.T, "counts", 0)
	c.send(4)
	c.agents[0].Until("a window closes", func() bool {
		_, end := storedRecords(c.T, "counts", 0)
		return end > before+clicksPartitions*usersInPartition/2
	})
}

func (c *clicks) kill(i int) {
	c.awaitNewRows()
	c.agents[i].Kill()
	c.awaitProgress(1 - i)
	c.start(i)
	c.awaitShared()
}

// freeze makes a zombie: an agent that wakes up with changes to write, and partitions that another has taken.
func (c *clicks) freeze(i int) {
	c.awaitNewRows()
	c.agents[i].Signal(syscall.SIGSTOP)
	c.awaitProgress(1 - i)
	c.agents[i].Signal(syscall.SIGCONT)
	c.awaitShared()
}

func (c *clicks) stop(i int) {
	c.agents[i].Stop()
	c.awaitProgress(1 - i)
	c.start(i)
	c.awaitShared()
}

func (c *clicks) killBoth(i int) {
	c.awaitNewRows()
	c.agents[i].Kill()
	c.agents[1-i].Kill()
	c.start(i)
	c.start(1 - i)
	c.awaitShared()
}

// killWhileJoining kills an agent just when it is handing partitions on.
func (c *clicks) killWhileJoining(i int) {
	c.agents[1-i].Stop()
	c.awaitProgress(i)
	c.start(1 - i)
	c.sendUntil(i, "the other agent joins", func() bool { return len(assignments(c.T, c.group)) != 1 })
	c.agents[i].Kill()
	c.start(i)
	c.awaitShared()
}

func (c *clicks) freezeBroker(i int) {
	thaw := freeze(c.T, int32(2+i))
	c.awaitProgress(i)
	thaw()
	awaitInSync(c.T, clicksStateTopic)
	awaitInSync(c.T, offsetsTopic)
	c.awaitShared()
}

// send gives each partition one batch, which holds some rounds.
func (c *clicks) send(rounds int) {
	for p := range c.sent {
		var values []string
		for i := range rounds {
			values = append(values, c.newRound(p, c.rounds+i)...)
		}
		produce(c.T, clicksTopic, int32(p), values)
		c.sent[p] += int64(len(values))
	}
	c.rounds += rounds
}

// newRound returns new clicks of a partition's own users, and repeats some from the last few minutes.
func (c *clicks) newRound(partition, round int) (values []string) {
	const fresh = 20
	const click = `{"id":"%d-%d-%d","user":%q,"time":%d}`
	millis := int64(firstMillis + round*roundMillis)
	for i := range fresh {
		user := fmt.Sprintf("u%d-%d", partition, c.random.IntN(usersInPartition))
		values = append(values, fmt.Sprintf(click, partition, round, i, user, millis))
		c.want[row{user, millis - millis%windowMillis}]++
	}
	for range fresh / 2 {
		earlier := max(0, round-c.random.IntN(8))
		values = append(values, fmt.Sprintf(click, partition, earlier, c.random.IntN(fresh), "a duplicate", millis))
	}
	return values
}

// sendUntil keeps the stream going, so that a fault meets work that is not committed.
func (c *clicks) sendUntil(agent int, what string, done func() bool) {
	c.agents[agent].Until(what, func() bool {
		<-c.pace.C
		c.send(1)
		return done()
	})
}

// awaitProgress waits until the group has committed a new round in every partition.
func (c *clicks) awaitProgress(agent int) {
	c.send(1)
	c.sendUntil(agent, "the group makes progress", c.hasCommitted())
}

func (c *clicks) awaitShared() {
	c.sendUntil(0, "each agent has half of the partitions", func() bool {
		return slices.Equal(assignments(c.T, c.group), []int{clicksPartitions / 2, clicksPartitions / 2})
	})
	c.awaitProgress(1)
}

func (c *clicks) awaitCommitted() { c.agents[0].Until("all is committed", c.hasCommitted()) }

// hasCommitted returns a test of whether the group has committed all that is sent by now.
func (c *clicks) hasCommitted() func() bool {
	sent := c.sent
	return func() bool {
		for p := range sent {
			if committed(c.group, clicksTopic, int32(p)) < sent[p] {
				return false
			}
		}
		return true
	}
}

// awaitCompaction waits until the cleaner has removed records from all over the state topic.
func (c *clicks) awaitCompaction() {
	for p := range int32(2) {
		c.sendUntil(0, "the state is compacted", func() bool {
			records, end := storedRecords(c.T, clicksStateTopic, p)
			return int64(len(records)) < end*2/3
		})
	}
}

// rowsIn returns a topic's rows, each once. A row that was delivered again must have the same id and content.
func (c *clicks) rowsIn(topic string) []string {
	byID := map[string]string{}
	records, _ := storedRecords(c.T, topic, 0)
	for _, r := range records {
		id := r.Headers[slices.IndexFunc(r.Headers, func(h *sarama.RecordHeader) bool { return string(h.Key) == "id" })].Value
		if earlier, again := byID[string(id)]; again && earlier != string(r.Value) {
			c.Errorf("the id %s is that of %s and of %s", id, earlier, r.Value)
		}
		byID[string(id)] = string(r.Value)
	}
	c.Logf("%s has %d rows in %d records, from %d rounds", topic, len(byID), len(records), c.rounds)
	return slices.Collect(maps.Values(byID))
}

func (c *clicks) checkCounts(rows []string) {
	got := map[row]int{}
	for _, text := range rows {
		var r struct {
			User   string
			Reduce struct {
				Start  time.Time
				Events int
			}
		}
		must(c.T, json.Unmarshal([]byte(text), &r))
		got[row{r.User, r.Reduce.Start.UnixMilli()}] += r.Reduce.Events
	}
	if !maps.Equal(got, c.want) {
		c.Errorf("the %d counts differ from the %d that were sent", len(got), len(c.want))
	}
}
