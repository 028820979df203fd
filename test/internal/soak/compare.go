package soak

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// stalledAfter is how long the agent may deliver nothing once every server is back.
const stalledAfter = 3 * time.Minute

// catchUp waits until the running agent has delivered everything. A restart would hide a component that is stuck.
func catchUp(ctx context.Context, a *agent, c *cluster, sent int) error {
	for fewest, moved := math.MaxInt, time.Now(); ; {
		asked := time.Now()
		if err := a.replayLetters(ctx); err != nil {
			return err
		}
		tallies, err := compare(ctx, a, c, sent)
		missing := 0
		for _, t := range tallies {
			_, lines := t.missing()
			missing += len(lines)
		}
		switch {
		case err == nil && missing == 0:
			return nil
		case err == nil && missing < fewest:
			fewest = missing
			moved = time.Now()
		case time.Since(moved) > stalledAfter:
			return errors.Join(fmt.Errorf("the agent delivered nothing more for %v; before its restart: %v", stalledAfter, tallies), err)
		}
		next := time.Now().Add(min(max(time.Second, time.Since(asked)), time.Minute))
		if err := errors.Join(a.until(ctx, func() bool { return time.Now().After(next) }), ctx.Err()); err != nil {
			return err
		}
	}
}

// compare reads everything that has arrived.
func compare(ctx context.Context, a *agent, c *cluster, sent int) ([]*tally, error) {
	direct := newTally("log to HDFS", inOrder, sent, keep)
	search := newTally("Kafka to Elasticsearch", exactlyOnce, sent, keep) // by event id
	copies := newTally("Kafka to HDFS", atLeastOnce, sent, keep)
	dead := map[string]*tally{ // by source
		"direct": newTally("log to dead letters", atLeastOnce, sent, fail, trap),
		"topic":  newTally("Kafka to dead letters", atLeastOnce, sent, fail, trap),
	}
	renamed := newTally("renamed components", inOrder, sent, keep)
	removed := newTally("removed folders, replays", atLeastOnce, sent, keep, fail, trap)
	connected := newTally("connections", exactlyOnce, a.senders.sent, keep, drop, fail, trap)
	connected.unfiltered = true
	dead["renamed"] = newTally("renamed to dead letters", atLeastOnce, sent, fail, trap)
	dead["removed"] = newTally("", atLeastOnce, sent, fail, trap) // they are replayed
	return []*tally{direct, search, copies, dead["direct"], dead["topic"], renamed, dead["renamed"], removed, connected}, errors.Join(
		c.readFiles("/direct", direct), c.readIndex(ctx, search), c.readFiles("/relayed", copies), a.readDeadLetters(ctx, dead),
		a.readFiles("renamed/*", renamed), a.readFiles("removed/*/*", removed), a.readFiles("connected/*", connected))
}

func (c *cluster) readFiles(dir string, into *tally) error {
	files, err := c.hdfs.Files(dir)
	for _, file := range files {
		into.addFile(file.Name, file.Data)
	}
	return err
}

// readFiles reads local files, in order of name.
func (a *agent) readFiles(pattern string, into *tally) error {
	names, err := filepath.Glob(a.path(pattern))
	for _, name := range names {
		data, readErr := os.ReadFile(name)
		into.addFile(name, data)
		err = errors.Join(err, readErr)
	}
	return err
}

func (t *tally) addFile(name string, data []byte) {
	if strings.HasSuffix(name, ".tmp") {
		t.unexpected = append(t.unexpected, "the unfinished file "+name)
	}
	for body := range bytes.Lines(data) {
		t.add(strings.TrimSuffix(string(body), "\n"))
	}
}

func (c *cluster) readIndex(ctx context.Context, into *tally) error {
	if _, err := c.client.Refresh(index).Do(ctx); err != nil {
		return err
	}
	for pages := c.client.Scroll(index).Size(10_000).KeepAlive("2m"); ; {
		page, err := pages.Do(ctx)
		if errors.Is(err, io.EOF) {
			return pages.Clear(ctx)
		} else if err != nil {
			return err
		}
		for _, hit := range page.Hits.Hits {
			into.add(string(hit.Source))
		}
	}
}

func (a *agent) readDeadLetters(ctx context.Context, bySource map[string]*tally) error {
	var stderr strings.Builder
	show := exec.CommandContext(ctx, a.program, "dlq", "show", a.path("agent.toml"))
	show.Stderr = &stderr
	output, err := show.Output()
	if err != nil {
		return fmt.Errorf("sluice dlq show: %w\n%s", err, &stderr)
	}
	for text := range bytes.Lines(output) {
		var letter struct{ Source, Body string }
		err := json.Unmarshal(text, &letter)
		into := bySource[strings.TrimRight(letter.Source, "0123456789")] // a renamed source has a number
		if err != nil || into == nil {
			return errors.Join(fmt.Errorf("unexpected dead letter: %.300s", text), err)
		}
		into.add(letter.Body)
	}
	return nil
}
