package hbase

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func check(t *testing.T, keys string) error {
	return agenttest.Check(t, agenttest.Setup{Components: []pipeline.Definition{Sink}, Config: `
[sources.in]
type = "feed"
channels = ["events"]
[channels.events]
type = "memory"
[sinks.store]
type = "hbase"
channel = "events"
` + keys})
}

func TestSample(t *testing.T) {
	agenttest.CheckSample(t, Sink, "README.md")
	_, keys, _ := strings.Cut(sample, "channel = \"events\"\n")
	if err := check(t, keys); err != nil {
		t.Error(err)
	}
}

func TestMistakes(t *testing.T) {
	const usual = "zookeeper = 'zk'\ntable = 'logs'\ncolumn_family = 'd'\n"
	const regex = usual + "mapping = 'regex'\n"
	for keys, want := range map[string]string{
		strings.Replace(usual, "zk", "zk:2181/hbase", 1): "a path belongs in znode_parent",
		strings.Replace(usual, "zk", "zk/hbase", 1):      "a path belongs in znode_parent",
		strings.Replace(usual, "'zk'", "[]", 1):          "zookeeper",
		strings.Replace(usual, "logs", "logs,a", 1):      `"namespace:name"`,
		strings.Replace(usual, "'d'", "'d:x'", 1):        "cannot be a family",

		usual + "znode_parent = 'hbase'":                            "start with a slash",
		usual + "columns = ['a', 'b']":                              "fills one column",
		usual + "regex = '(.*)'":                                    `needs mapping = "regex"`,
		usual + "row_key_column = 'a'":                              "needs the mapping",
		usual + "row_key = '%{a}'\nparallel = 2":                    "parallel",
		regex:                                                       "needs one",
		regex + "regex = '(?=a)'":                                   "RE2",
		regex + "regex = 'a)(b'":                                    "RE2",
		regex + "regex = '(a)'":                                     "no group has a name",
		regex + "regex = '(a)(b)'\ncolumns = ['a']":                 "1 names, but the regex has 2 groups",
		regex + "regex = '(a)(b)'\ncolumns = ['a', 'a']":            "named twice",
		regex + "regex = '(?P<a>.)'\nrow_key_column = 'b'":          `is named "b"`,
		regex + "regex = '(?P<a>.)'\nrow_key_column = 'a'":          "nothing to store",
		usual + "mapping = 'json'\nrow_key_column='a'\nrow_key='b'": "remove one",
	} {
		if err := check(t, keys); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\ngot %v, want %q", keys, err, want)
		}
	}
}

func TestQuorum(t *testing.T) {
	s := checked(t, &sink{destination: destination{ZooKeeper: []string{"zk1, zk2:2182", "[::1]"}}})
	if want := []string{"zk1:2181", "zk2:2182", "[::1]:2181"}; !slices.Equal(s.config.ZooKeeper, want) {
		t.Errorf("got %q, want %q", s.config.ZooKeeper, want)
	}
}

func TestTraits(t *testing.T) {
	for _, c := range []struct {
		keying               keying
		idempotent, parallel bool
		repeats              string
	}{
		{keying{}, true, true, "overwrites the row with its event id"},
		{keying{RowPrefix: parse(t, "%Y")}, false, true, "adds a second row"},
		{keying{RowKey: parse(t, "%{user}")}, true, false, "unless a header or field in the key differs"},
		{keying{RowKey: parse(t, "%t")}, false, false, "adds a second row"},
		{keying{RowKeyColumn: "id"}, true, false, "writes the row with its key again"},
	} {
		got := (&sink{keying: c.keying}).Traits()
		if got.Idempotent != c.idempotent || got.Parallel > 1 != c.parallel || !strings.Contains(got.Repeats, c.repeats) {
			t.Errorf("%+v has the traits %+v", c, got)
		}
	}
}
