package channels

import (
	"context"
	"errors"
	"log/slog"
	"math"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// taker is a queue that events can be taken from.
type taker interface {
	Take(ctx context.Context, limit pipeline.Size) (transaction.Take, error)
}

// SaveTo moves the events of a channel that nobody uses any more to the end of the journal in dir.
// After an error, those that are still in the channel were not saved.
func SaveTo(dir string, from transaction.Channel, log *slog.Logger) error {
	to, err := journal.Open(journal.Options{Dir: dir, Capacity: unbounded, Log: log})
	if err != nil {
		return err
	}
	return errors.Join(save(from, to), to.Close())
}

func save(from taker, to *journal.Journal) error {
	for {
		take, empty := from.Take(noWait, pipeline.Size{Events: math.MaxInt, Bytes: 4 << 20})
		if empty != nil {
			return nil
		}
		room, err := to.Reserve(noWait, take.Batch().Size())
		if err == nil {
			err = room.Commit(context.Background(), transaction.Put{Batches: []*pipeline.Batch{take.Batch()}})
		}
		if err != nil {
			take.Rollback()
			return err
		}
		take.Commit(nil) // tells the sources that these events are safe
	}
}
