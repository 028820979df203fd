//go:build integration

package hdfs

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/servers"
)

// shared has two namenodes and three datanodes. A test that disturbs it is not parallel, and puts it right.
var shared *servers.HDFS

func TestMain(m *testing.M) {
	kms := httptest.NewServer(kmsHandler())
	defer kms.Close()
	config := servers.HDFSConfig{Datanodes: 3, Standby: true, Properties: map[string]string{
		"hadoop.security.key.provider.path":     "kms://http@" + kms.Listener.Addr().String() + "/kms",
		"dfs.namenode.ec.system.default.policy": "XOR-2-1-1024k",
		// Otherwise the recovery of each block tries a dead datanode for ten seconds.
		"ipc.client.connect.retry.interval": "100",
	}}
	var err error
	if shared, err = servers.StartHDFS(context.Background(), config); err != nil {
		log.Fatal(err)
	}
	defer shared.Close()
	m.Run()
}

// rig is an agent that feeds a sink through a file channel.
type rig struct {
	*agenttest.Agent
	t    *testing.T
	dir  string // in HDFS
	sent []string
}

// start runs a sink that writes to subdir of the test's own directory. The standby is the first namenode it lists.
func start(t *testing.T, subdir, keys string) *rig {
	dir := "/" + t.Name()
	if !strings.Contains(keys, "user =") {
		keys += "\nuser = '" + servers.HDFSUser + "'"
	}
	r := startWith(t, fmt.Sprintf("path = 'hdfs://%s,%s%s/%s'\n%s",
		shared.Addrs[1-shared.Active()], shared.Addrs[shared.Active()], dir, subdir, keys))
	r.dir = dir
	return r
}

func startWith(t *testing.T, keys string) *rig {
	return &rig{t: t, Agent: agenttest.Start(t, agenttest.Setup{Components: []pipeline.Definition{Sink}, Config: agentConfig(keys)})}
}

// send feeds n more numbered lines, with the header "part" taking five values in turn.
func (r *rig) send(n int) {
	events := make([]agenttest.Event, n)
	for i := range events {
		body := fmt.Sprintf("line %07d", len(r.sent))
		events[i] = agenttest.Event{Body: body, Headers: map[string]string{"part": fmt.Sprint(len(r.sent) % 5)}}
		r.sent = append(r.sent, body)
	}
	r.Feed("in", events...)
}

// awaitParts waits until n of the five parts have all their events, and fails if the others have any.
func (r *rig) awaitParts(n int) {
	r.t.Helper()
	defer r.logOnFailure()
	want := int64(len(r.sent) / 5 * n)
	agenttest.Eventually(r.t, "the other directories", func() bool { return r.Component("out").Out >= want })
	if got := r.Component("out").Out; got != want {
		r.t.Fatalf("%d events count as delivered, want %d", got, want)
	}
}

func (r *rig) awaitDelivery() {
	r.t.Helper()
	defer r.logOnFailure()
	agenttest.Eventually(r.t, "delivery", func() bool { return r.Component("out").Out >= int64(len(r.sent)) })
}

func (r *rig) deliver(n int) {
	r.t.Helper()
	r.send(n)
	r.awaitDelivery()
}

// during keeps events flowing while a disturbance runs.
func (r *rig) during(disturb func() error) {
	r.t.Helper()
	done := make(chan error)
	go func() { done <- disturb() }()
	for pace := time.Tick(20 * time.Millisecond); ; {
		select {
		case err := <-done:
			must(r.t, err)
			return
		case <-pace:
			r.send(20)
		}
	}
}

func (r *rig) awaitComplaint(text string) {
	r.t.Helper()
	defer r.logOnFailure()
	agenttest.Eventually(r.t, "health to say "+text, func() bool { return strings.Contains(fmt.Sprint(r.Component("out").Health), text) })
}

func (r *rig) logOnFailure() {
	if r.t.Failed() {
		r.t.Log(r.Log())
	}
}

// finish stops the agent, and checks that finished files hold each line that was sent exactly once.
func (r *rig) finish() []servers.HDFSFile {
	r.t.Helper()
	r.awaitDelivery()
	agenttest.Eventually(r.t, "recovery", func() bool { return r.Metric("out", "recovering_files") == 0 })
	must(r.t, r.Stop())
	found := files(r.t, r.dir)
	var got []string
	for _, f := range found {
		got = slices.AppendSeq(got, strings.Lines(string(f.Data)))
	}
	slices.Sort(got)
	if strings.Join(got, "") != strings.Join(r.sent, "\n")+"\n" {
		r.t.Fatalf("sent %d lines, and the files hold %d, or others\n%s", len(r.sent), len(got), r.Log())
	}
	if letters := r.DeadLetters(); len(letters) > 0 {
		r.t.Errorf("%d dead letters, the first for: %s", len(letters), letters[0].Reason)
	}
	return found
}

// files returns the files under dir, which must all be finished.
func files(t *testing.T, dir string) []servers.HDFSFile {
	t.Helper()
	found, err := shared.Files(dir)
	must(t, err)
	for _, f := range found {
		if len(f.Data) == 0 {
			t.Errorf("%s is empty or unfinished", f.Name)
		}
	}
	return found
}

func superuser(t *testing.T) *hdfs.Client {
	client, err := shared.Client()
	must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}
