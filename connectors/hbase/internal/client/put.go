package client

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	// MaxKeyBytes is HBase's limit on a row key.
	MaxKeyBytes = 1<<15 - 1

	serversAtOnce = 16
	requestBytes  = 8 << 20
	requestRows   = 5000 // HBase warns of more, and can be set to refuse them
	cellOverhead  = 24
)

var (
	errNoRegion = errors.New("a region has no server yet")
	// ErrEarlierFailed marks a change that must be put again only because an earlier one to its row was refused.
	ErrEarlierFailed = errors.New("an earlier change to the row was refused")
)

// serverError is a request's failure as a whole.
type serverError struct {
	server string
	err    error
}

func (s serverError) Error() string { return fmt.Sprintf("region server %s: %v", s.server, s.err) }
func (s serverError) Unwrap() error { return s.err }

// Row is one change to a row. Of two cells with one name, the later wins.
type Row struct {
	Key   []byte
	Cells []Cell
	// Time is the cells' timestamp, in milliseconds since 1970. Zero leaves it to the server.
	Time uint64
	// Err is set by Put. It is nil if the row is stored.
	Err error

	region *region
}

// Cell is the value of one column.
type Cell struct{ Name, Value []byte }

// Size is about what the row takes on the server, where each cell repeats the key.
func (r *Row) Size() (size int) {
	for _, cell := range r.Cells {
		size += cellOverhead + len(r.Key) + len(cell.Name) + len(cell.Value)
	}
	return size
}

// Put stores rows and sets each one's Err. It returns soon after ctx ends, and keeps nothing of the rows.
//
// Changes to one row are applied in order. When one fails, so do the later ones, even if they were stored: putting
// all the failed ones again then leaves the latest on top.
func (c *Client) Put(ctx context.Context, rows []*Row) {
	for attempt := 1; ; attempt++ {
		regions, remembered, err := c.layout(ctx)
		if err != nil {
			fail(rows, err)
			return
		}
		c.sendByServer(ctx, regions, rows)
		rows = rowsToRetry(rows)
		if !slices.ContainsFunc(rows, failedByServer) {
			return
		}
		// Regions move and servers drop idle connections in the course of things. That is worth no report.
		c.forget()
		if !remembered || attempt == 2 || ctx.Err() != nil {
			blameRegions(regions, rows)
			return
		}
	}
}

func failedByServer(row *Row) bool {
	return !errors.Is(row.Err, ErrRefused) && !errors.Is(row.Err, ErrEarlierFailed)
}

// blameRegions marks the rows that failed for their region's sake, unless no region is left that may work.
func blameRegions(regions layout, rows []*Row) {
	failedRegions := map[*region]bool{}
	failedServers := map[string]bool{}
	for _, row := range rows {
		if !failedByServer(row) {
			continue
		}
		failedRegions[row.region] = true
		if failure, ok := errors.AsType[serverError](row.Err); ok {
			failedServers[failure.server] = true
		}
	}
	othersMayWork := false
	for i := range regions {
		othersMayWork = othersMayWork || !failedRegions[&regions[i]] && !failedServers[regions[i].server]
	}
	for _, row := range rows {
		if othersMayWork && failedByServer(row) && scopeOf(row.Err) != ofTable {
			row.Err = fmt.Errorf("%w: %w", ErrRegion, row.Err)
		}
	}
}

// rowsToRetry returns the rows to put again.
func rowsToRetry(rows []*Row) (again []*Row) {
	failed := map[string]error{}
	for _, row := range rows {
		switch {
		case errors.Is(row.Err, ErrTooLarge):
			continue
		case row.Err == nil && errors.Is(failed[string(row.Key)], ErrRefused):
			row.Err = ErrEarlierFailed
		case row.Err == nil:
			row.Err = failed[string(row.Key)]
		default:
			failed[string(row.Key)] = row.Err
		}
		if row.Err != nil {
			again = append(again, row)
		}
	}
	return again
}

// sendByServer sends each server its rows, one request after another.
func (c *Client) sendByServer(ctx context.Context, regions layout, rows []*Row) {
	byServer := map[string][]*Row{}
	for _, row := range rows {
		row.region = regions.find(row.Key)
		if row.region == nil {
			row.Err = errNoRegion
		} else {
			byServer[row.region.server] = append(byServer[row.region.server], row)
		}
	}
	var group errgroup.Group
	group.SetLimit(serversAtOnce)
	for server, rows := range byServer {
		group.Go(func() error {
			for len(rows) > 0 {
				n := nextRequest(rows)
				if err := c.send(ctx, server, rows[:n]); err != nil {
					fail(rows[n:], err)
					break
				}
				rows = rows[n:]
			}
			return nil
		})
	}
	_ = group.Wait() // errors are in the rows
}

// nextRequest counts the leading rows that fit a request. A larger row goes alone.
func nextRequest(rows []*Row) (n int) {
	for size := 0; n < min(len(rows), requestRows); n++ {
		size += rows[n].Size()
		if size > requestBytes {
			break
		}
	}
	return max(n, 1)
}

// send makes one request, and sets each row's Err. It returns an error if the server failed the request as a whole.
func (c *Client) send(ctx context.Context, server string, rows []*Row) error {
	err := c.multi(ctx, server, rows)
	switch {
	case scopeOf(err) == ofRequest || errors.Is(err, ErrTooLarge):
		fail(rows, fmt.Errorf("%w: %w", ErrTooLarge, err))
	case err != nil:
		err = serverError{server, err}
		fail(rows, err)
		return err
	}
	if len(rows) == 1 {
		if scopeOf(rows[0].Err) == ofSomeRow {
			rows[0].Err = fmt.Errorf("%w: %w", ErrRefused, rows[0].Err)
		}
		return nil
	}
	// For one bad row, the server refuses all that the request had for that region.
	suspects := slices.DeleteFunc(slices.Clone(rows), func(row *Row) bool {
		return !errors.Is(row.Err, ErrTooLarge) && scopeOf(row.Err) != ofSomeRow
	})
	size := max(1, (len(suspects)+1)/2)
	for start := 0; start < len(suspects); start += size {
		end := min(start+size, len(suspects))
		if err := c.send(ctx, server, suspects[start:end]); err != nil {
			fail(suspects[end:], err)
			return err
		}
	}
	return nil
}

func fail(rows []*Row, err error) {
	for _, row := range rows {
		row.Err = err
	}
}
