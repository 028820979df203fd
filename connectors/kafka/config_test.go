package kafka

import (
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// setup is an agent with the source "in" and the sink "out", which have the given keys.
func setup(in, out string) agenttest.Setup {
	return agenttest.Setup{
		Components: []pipeline.Definition{Source, Channel, Sink},
		Config: "[sources.in]\nchannels = ['c']\n" + in + "\n[channels.c]\ntype = 'memory'\n" +
			"[sinks.out]\nchannel = 'c'\nmax_backoff = '1s'\n" + out,
	}
}

// through is an agent with the channel "c", which has the given keys. Its ends are the feed "in" and the capture "out".
func through(keys string, ends ...string) agenttest.Setup {
	tables := map[string]string{
		"in":  "\n[sources.in]\ntype = 'feed'\nchannels = ['c']",
		"out": "\n[sinks.out]\ntype = 'capture'\nchannel = 'c'\nmax_backoff = '1s'",
	}
	s := agenttest.Setup{Components: []pipeline.Definition{Source, Channel, Sink}, Config: "[channels.c]\n" + keys}
	for _, end := range ends {
		s.Config += tables[end]
	}
	return s
}

func TestSamples(t *testing.T) {
	agenttest.CheckSample(t, Source, "README.md")
	agenttest.CheckSample(t, Channel, "README.md")
	agenttest.CheckSample(t, Sink, "README.md")
}

func TestConfigMistakes(t *testing.T) {
	const kafka = "type = 'kafka'\nbrokers = ['127.0.0.1:9092']\n"
	source := func(keys string) agenttest.Setup { return setup(kafka+"group = 'g'\n"+keys, "type = 'capture'") }
	sink := func(keys string) agenttest.Setup { return setup("type = 'feed'", kafka+keys) }
	for want, s := range map[string]agenttest.Setup{
		"set topics or topic_pattern": source(""),
		"not both":                    source("topics = ['a']\ntopic_pattern = 'a'"),
		"for a pattern use":           source("topics = ['a.*']"),
		"missing closing )":           source("topic_pattern = '('"),
		"instance_id":                 source("topics = ['a']\ninstance_id = 'a b'"),
		"a topic of its own":          source("topics = ['a']\nstate_topic = 'a'"),
		`"a b" cannot be a topic`:     source("topics = ['a']\nstate_topic = 'a b'"),
		"cannot name a topic":         sink("topic = 'logs/%{app}'"),
		"stands for a field":          sink("topic = 'a'\nid_header = 'key'"),
		"needs a password":            sink("topic = 'a'\nsasl = { mechanism = 'PLAIN', username = 'u' }"),
		"with its realm":              sink("topic = 'a'\nsasl = { mechanism = 'gssapi', username = 'u', password = 'p' }"),
		"tls.ca_file":                 sink("topic = 'a'\ntls = { ca_file = 'gone.pem' }"),
		"cannot be a topic":           through(kafka+"topic = 'logs-%{app}'\ngroup = 'g'", "in", "out"),
		`unknown key "start_at"`:      through(kafka+"topic = 'a'\ngroup = 'g'\nstart_at = 'latest'", "in", "out"),
		"not one host and port":       setup("type = 'feed'", "type = 'kafka'\ntopic = 'a'\nbrokers = '127.0.0.1:1,127.0.0.1:2'"),
	} {
		if err := agenttest.Check(t, s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReadersThatWouldDivideRecordsAreRefused(t *testing.T) {
	const (
		kafka  = "type = 'kafka'\nbrokers = ['127.0.0.1:9092']\n"
		source = "\n[sources.other]\nchannels = ['c']\n"
		filled = "\n[channels.k]\n" + kafka + "group = 'g'\ntopic = 'a'\n[sources.feed]\ntype = 'feed'\nchannels = ['k']"
	)
	for other, refused := range map[string]bool{
		source + kafka + "group = 'g'\ntopics = ['b', 'a']":                           true,
		source + kafka + "group = 'g'\ntopic_pattern = '.'":                           true,
		source + kafka + "group = 'g'\ntopics = ['a']\nshare_group = true":            false,
		source + kafka + "group = 'g'\ntopics = ['b']":                                false,
		source + kafka + "group = 'h'\ntopics = ['a']":                                false,
		source + "type = 'kafka'\nbrokers = '127.0.0.1:1'\ngroup = 'g'\ntopics = 'a'": false,
		filled: false,
		filled + "\n[sinks.k]\ntype = 'capture'\nchannel = 'k'": true,
	} {
		err := agenttest.Check(t, setup(kafka+"group = 'g'\ntopics = ['a']", "type = 'capture'"+other))
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "only one of the two") {
			t.Errorf("%s\ngot %v", other, err)
		}
	}
}
