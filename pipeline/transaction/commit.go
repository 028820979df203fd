package transaction

import (
	"context"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/sealed"
)

// Committer is a sink that can deliver exactly once, because it can take back output that it has not committed: it cuts
// a file back, aborts a transaction, or leaves an upload unfinished. What its Write accepts stays in the channel until
// its Commit stores a checkpoint. No two of its methods run at once.
//
// Write may reject, postpone or suspect events, having written the others, but never asks to retry only some.
// After any other error from any method the agent closes the sink, and starts over with a new value and Recover. It
// then writes again all that was not committed. So Close only lets go of handles, and commits nothing.
// A method whose context has ended must not change the output any more.
type Committer interface {
	pipeline.Sink

	// Recover comes after Open and before any Write. It makes the destination agree with the ledger: it completes
	// the output that the bookmarks cover, and discards the rest. The sink may keep the ledger.
	Recover(ctx context.Context, ledger Ledger) error

	// Due reports whether the sink wants Commit to be called. It is asked after each Write, and a few times a second.
	// The agent also commits when it cannot wait, as before a stop or when uncommitted events fill half of the channel.
	Due() bool

	// Commit makes all that was written since the last one durable, and then stores the checkpoint, with bookmarks that
	// let Recover find that output. Only after that may it do what cannot be taken back, such as renaming a file.
	Commit(ctx context.Context, checkpoint Checkpoint) error
}

// Checkpoint stands for the events that a [Committer] has written since its last commit, which may be none.
// It is valid until Commit returns.
type Checkpoint interface {
	sealed.Interface

	// Store counts the events as delivered, and puts the bookmarks in the ledger. On a path that is exactly once that
	// is a single step: after a crash either both have happened or neither. Call it once. It need not wait for the
	// disk, so call [Ledger.Record] before doing what cannot be taken back.
	Store(bookmarks ...Bookmark) error

	// Last reports that a planned stop follows, so the sink should finish all of its output. The call then has the sink's
	// timeout if there are events to commit, and otherwise a few seconds.
	Last() bool
}

// Ledger is where a [Committer] keeps its bookmarks: in its channel if that is a [Bookmarker], or else in the data
// directory. Keys are the sink's own.
//
// Each bookmark stands for output that is not finished, so delete it once that is. If a sink leaves the config with
// bookmarks in its ledger, another sink of its type gets them to recover, or else the agent reports them as stranded.
type Ledger interface {
	sealed.Interface

	// Bookmarks returns the stored bookmarks, in order of key.
	Bookmarks() []Bookmark
	// Record stores bookmarks now, and returns once they, and every earlier checkpoint, would survive a crash.
	Record(bookmarks ...Bookmark) error
	// Lose counts committed events whose output is gone. Unlike the other methods, it is safe for concurrent use.
	Lose(events int)
}

// Bookmark is a small named value that travels with a commit: how far a source has read, or how long a sink's
// file is. Each one replaces the last with its key; a nil Value deletes it.
type Bookmark struct {
	Key   string
	Value []byte
	// Suspect is set on a bookmark that was read from damaged storage: a later value may have been lost.
	Suspect bool
}

// Bookmarker is a channel that stores bookmarks. That is what makes exactly-once delivery possible.
type Bookmarker interface {
	// Bookmarks returns those whose keys start with prefix, in order of key.
	Bookmarks(prefix string) []Bookmark
	// Record stores bookmarks outside any transaction, and returns once they, and every commit before them,
	// would survive a crash.
	Record(bookmarks ...Bookmark) error
}
