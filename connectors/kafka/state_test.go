//go:build integration

package kafka

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// tally adds to each body how often it has been seen.
type tally struct {
	state.Settings
	// Padding is the size of a value that it also stores for each body.
	Padding int `toml:"padding"`
	// Echo emits each body again after a while, from a timer.
	Echo time.Duration `toml:"echo"`
}

func (f *tally) KeptState() (*state.Settings, bool) { return &f.Settings, f.Echo > 0 }

func (f *tally) Check(pipeline.Env) error { return f.Settings.Check() }

func (f *tally) Intercept(ctx context.Context, _ *pipeline.Batch) error {
	run := state.From(ctx)
	for {
		step, err := run.Next()
		if err != nil || step == state.Done {
			return err
		}
		if step == state.TimerStep {
			run.Emit(append([]byte("echo "), run.Timer().Key...))
		} else if err := f.count(run, run.Event()); err != nil {
			return err
		}
	}
}

func (f *tally) count(run *state.Run, e pipeline.Event) error {
	body := slices.Clone(e.Body())
	n, err := run.Add(body, 1, 0)
	if err == nil && f.Padding > 0 {
		padding := make([]byte, f.Padding)
		_, _ = rand.NewChaCha8([32]byte{}).Read(padding)
		err = run.Put(append([]byte("padding "), body...), padding, 0)
	}
	if err == nil && f.Echo > 0 {
		err = run.SetTimer(body, time.Now().Add(f.Echo).UnixMilli(), true)
	}
	e.SetBody(fmt.Appendf(nil, "%s×%d", body, n))
	return err
}

// withTally puts a tally with these keys behind the source of a setup.
func withTally(s agenttest.Setup, keys string) agenttest.Setup {
	s.Components = append(s.Components, pipeline.DefineInterceptor[tally]("tally", ""))
	s.Config = strings.Replace(s.Config, "[sources.in]\n", "[sources.in]\ninterceptors = ['tally']\n", 1)
	s.Config += "\n[interceptors.tally]\ntype = 'tally'\n" + keys
	return s
}

// tallied returns what a tally makes of numbered(0, end), when it sees them for this time.
func tallied(end, times int) []agenttest.Event {
	events := numbered(0, end)
	for i := range events {
		events[i].Body += fmt.Sprint("×", times)
	}
	return events
}

// drained runs an agent that has a new data directory, and returns what it delivers.
func drained(t testing.TB, s agenttest.Setup) []agenttest.Event {
	t.Helper()
	return agenttest.Drain(t, s).Received("out")
}

func awaitHealth(t testing.TB, a *agenttest.Agent, parts ...string) {
	t.Helper()
	agenttest.Eventually(t, fmt.Sprintf("health says %q", parts), func() bool {
		health := fmt.Sprint(a.Component("in").Health)
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(health, part) })
	})
}

// resetOffset commits as Kafka's tools do, with no metadata.
func resetOffset(t testing.TB, group, topic string, offset int64) {
	t.Helper()
	a := admin()
	defer a.Close()
	request := &sarama.OffsetCommitRequest{Version: 2, ConsumerGroup: group, ConsumerGroupGeneration: -1, RetentionTime: -1}
	request.AddBlock(topic, 0, offset, 0, "")
	check(t, client.ErrorOf(must(must(a.Coordinator(group)).CommitOffset(request)).Errors[topic][0]))
}

func TestStateIsKeptInATopicThatItsFirstChangeMakes(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "kept", 3)
	cluster := admin()
	defer cluster.Close()
	write(t, topic, "", numbered(0, 50)...)
	sameBodies(t, drain(t, topic, ""), numbered(0, 50))
	if _, made := must(cluster.ListTopics())["sluice-state-kept"]; made {
		t.Error("a source without state has made a topic")
	}

	s := withTally(reader(topic, ""), "")
	for times := 1; times <= 3; times++ {
		write(t, topic, "", numbered(0, 50)...)
		sameBodies(t, drained(t, s), tallied(50, times))
		s.Config = strings.Replace(s.Config, "[sources.in]", "[sources.renamed]", 1)
	}
	made := must(cluster.ListTopics())["sluice-state-kept"]
	if made.NumPartitions != 3 || *made.ConfigEntries["cleanup.policy"] != "compact" {
		t.Errorf("the state topic is %+v", made)
	}
}

func TestGroupsShareAStateTopicThatTakesOnlySmallBatches(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "large", 4)
	newTopic(t, "small-batches", 1, "cleanup.policy", "compact", "max.message.bytes", "40000")
	in := func(group string) agenttest.Setup {
		keys := kafkaKeys("topics = ['large']\ngroup = '%s'\nstate_topic = 'small-batches'", group)
		return withTally(setup(keys, "type = 'capture'"), "padding = 300_000")
	}
	write(t, topic, "", numbered(0, 10)...)
	sameBodies(t, drained(t, in("large-a")), tallied(10, 1))
	write(t, topic, "", numbered(0, 10)...)
	sameBodies(t, drained(t, in("large-b")), append(tallied(10, 1), tallied(10, 2)...))
	sameBodies(t, drained(t, in("large-a")), tallied(10, 2))
}

func TestAStateTopicThatWouldLoseStateIsRefused(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "policy", 1)
	states := newTopic(t, "sluice-state-policy", 1, "cleanup.policy", "compact,delete")
	write(t, topic, "", numbered(0, 10)...)
	a := agenttest.Start(t, withTally(reader(topic, "commit_interval = '50ms'"), ""))
	awaitHealth(t, a, `cleanup.policy is "compact,delete"`, "set that to compact")
	if offset := committedOffset(topic, topic); offset > 0 {
		t.Errorf("offset %d is committed without its state", offset)
	}

	cluster := admin()
	defer cluster.Close()
	check(t, cluster.AlterConfig(sarama.TopicResource, states, map[string]*string{"cleanup.policy": new("compact")}, false))
	write(t, topic, "", numbered(0, 10)...)
	agenttest.Eventually(t, "it commits", func() bool { return committedOffset(topic, topic) == 20 })
	sameBodies(t, a.Received("out"), append(tallied(10, 1), tallied(10, 2)...))
}

func TestAPartitionWhoseStateIsGoneIsHeldUntilItsOffsetIsReset(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "gone", 1)
	s := withTally(reader(topic, ""), "")
	write(t, topic, "", numbered(0, 10)...)
	drained(t, s)
	cluster := admin()
	defer cluster.Close()
	check(t, cluster.DeleteTopic("sluice-state-gone"))
	write(t, topic, "", numbered(0, 10)...)

	a := agenttest.Start(t, s)
	awaitHealth(t, a, "topic gone, partition 0", "is held", "is gone", "--reset-offsets --to-current")
	check(t, a.Stop())
	sameBodies(t, a.Received("out"), nil)
	resetOffset(t, topic, topic, 10)
	sameBodies(t, drained(t, s), tallied(10, 1))
}

func TestAResetOffsetStartsWithEmptyState(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "rewound", 1)
	s := withTally(reader(topic, ""), "")
	write(t, topic, "", numbered(0, 10)...)
	const warning = "filter state starts empty"
	if log := agenttest.Drain(t, s).Log(); strings.Contains(log, warning) {
		t.Errorf("a new group logs\n%s", log)
	}
	resetOffset(t, topic, topic, 0)
	a := agenttest.Drain(t, s)
	sameBodies(t, a.Received("out"), tallied(10, 1))
	if !strings.Contains(a.Log(), warning) {
		t.Errorf("the log is\n%s", a.Log())
	}
}

func TestATimerThatHasFiredIsCommittedWithNoNewOffset(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "timers", 1)
	s := withTally(reader(topic, "commit_interval = '20ms'"), "echo = '500ms'")
	for _, body := range []string{"a", "b"} {
		write(t, topic, "", agenttest.Lines(body)...)
		a := agenttest.Start(t, s)
		a.Await("out", 2)
		check(t, a.Stop())
		sameBodies(t, a.Received("out"), agenttest.Lines(body+"×1", "echo "+body))
	}
}

// gate holds back the batches that have the body "wait", until it is opened.
type gate struct{}

var gateOpen chan struct{}

func (*gate) Intercept(ctx context.Context, b *pipeline.Batch) error {
	for e := range b.All() {
		if string(e.Body()) == "wait" {
			select {
			case <-gateOpen:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

func TestEventsThatAreQueuedWhenTheirPartitionMovesStillSeeItsState(t *testing.T) {
	t.Parallel()
	gateOpen = make(chan struct{})
	topic := newTopic(t, "queued", 2)
	s := withTally(reader(topic, "commit_interval = '20ms'"), "[interceptors.gate]\ntype = 'gate'")
	s.Components = append(s.Components, pipeline.DefineInterceptor[gate]("gate", ""))
	s.Config = strings.Replace(s.Config, "['tally']", "['gate', 'tally']", 1)
	toBoth := func(bodies ...string) {
		write(t, topic, "partition = 0", agenttest.Lines(bodies...)...)
		write(t, topic, "partition = 1", agenttest.Lines(bodies...)...)
	}
	toBoth("a")
	first := agenttest.Start(t, s)
	first.Await("out", 2)
	toBoth("wait", "a")
	agenttest.Eventually(t, "all is read", func() bool { return first.Component("in").In == 6 })

	agenttest.Start(t, s)
	agenttest.Eventually(t, "a partition has moved", func() bool { return first.Metric("in", "partitions") == 1 })
	close(gateOpen)
	sameBodies(t, first.Await("out", 6), slices.Repeat(agenttest.Lines("a×1", "wait×1", "a×2"), 2))
}
