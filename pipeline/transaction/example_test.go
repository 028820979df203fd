package transaction_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// publisher gathers events, and publishes each megabyte of them as a file. A file is written under a temporary name,
// which the checkpoint stores, and is renamed only after that. To keep the example short it syncs nothing, so it
// survives a kill but not a power loss.
type publisher struct {
	Dir pipeline.Path `toml:"dir,required"`

	ledger transaction.Ledger
	lines  []byte
}

// Recover publishes the files whose checkpoints were stored. A temporary file with no bookmark is never published.
func (p *publisher) Recover(_ context.Context, ledger transaction.Ledger) error {
	p.ledger = ledger
	for _, bookmark := range ledger.Bookmarks() {
		if err := p.publish(bookmark.Key); err != nil {
			return err
		}
	}
	return nil
}

func (p *publisher) Write(_ context.Context, b *pipeline.Batch) error {
	for e := range b.All() {
		p.lines = fmt.Appendf(p.lines, "%s\n", e.Body())
	}
	return nil
}

func (p *publisher) Due() bool { return len(p.lines) >= 1<<20 }

func (p *publisher) Commit(_ context.Context, checkpoint transaction.Checkpoint) error {
	if len(p.lines) == 0 {
		return checkpoint.Store()
	}
	name := filepath.Join(string(p.Dir), rand.Text())
	if err := os.WriteFile(name+".tmp", p.lines, 0o600); err != nil {
		return err
	}
	p.lines = p.lines[:0]
	if err := checkpoint.Store(transaction.Bookmark{Key: name, Value: []byte("written")}); err != nil {
		return err
	}
	return p.publish(name)
}

// publish can be repeated, since a crash may come at any point of it.
func (p *publisher) publish(name string) error {
	if err := p.ledger.Record(); err != nil { // a renaming cannot be taken back, so the checkpoint must be on disk
		return err
	}
	if err := os.Rename(name+".tmp", name+".log"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return p.ledger.Record(transaction.Bookmark{Key: name})
}

func ExampleCommitter() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	ctx := context.Background()
	var ledger agenttest.Ledger
	var sink transaction.Committer = &publisher{Dir: pipeline.Path(dir)}

	// The agent makes these calls.
	err := errors.Join(
		sink.Recover(ctx, &ledger),
		sink.Write(ctx, agenttest.Batch(agenttest.Lines("one")...)),
		sink.Write(ctx, agenttest.Batch(agenttest.Lines("two")...)),
		sink.Commit(ctx, ledger.Checkpoint(true)),
	)

	published, _ := filepath.Glob(filepath.Join(dir, "*.log"))
	text, _ := os.ReadFile(published[0])
	fmt.Printf("%v, %d file: %q\n", err, len(published), text)
	// Output: <nil>, 1 file: "one\ntwo\n"
}
