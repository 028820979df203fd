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

var errNoRegion = errors.New("a region has no server yet")

// Row is one change to a row. Of two cells with one name, the later wins.
type Row struct {
	Key   []byte
	Cells []Cell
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
	for range 2 {
		regions, remembered, err := c.layout(ctx)
		if err != nil {
			fail(rows, err)
		} else {
			c.scatter(ctx, regions, rows)
		}
		if rows = unsettled(rows); len(rows) == 0 {
			return
		}
		// Regions move and servers drop idle connections in the course of things. That is worth no report.
		if c.forget(); !remembered || ctx.Err() != nil {
			return
		}
	}
}

// unsettled returns the rows to put again.
func unsettled(rows []*Row) (again []*Row) {
	failed := map[string]error{}
	for _, row := range rows {
		switch {
		case errors.Is(row.Err, ErrTooLarge):
			continue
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

// scatter sends each server its rows, one request after another.
func (c *Client) scatter(ctx context.Context, regions layout, rows []*Row) {
	byServer := map[string][]*Row{}
	for _, row := range rows {
		if row.region = regions.find(row.Key); row.region == nil {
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
		if size += rows[n].Size(); size > requestBytes {
			break
		}
	}
	return max(n, 1)
}

// send makes one request, and sets each row's Err. It returns an error if the server failed the request as a whole.
func (c *Client) send(ctx context.Context, server string, rows []*Row) error {
	if err := c.multi(ctx, server, rows); err != nil {
		// Not wrapped: that a whole request was too large would be no one row's fault.
		err = fmt.Errorf("region server %s: %v", server, err) //nolint:errorlint // see above
		fail(rows, err)
		return err
	}
	if len(rows) > 1 {
		// For one cell that is too large, the server refuses all that the request had for that region.
		suspects := slices.DeleteFunc(slices.Clone(rows), func(row *Row) bool { return !errors.Is(row.Err, ErrTooLarge) })
		for half := range slices.Chunk(suspects, max(1, (len(suspects)+1)/2)) {
			_ = c.send(ctx, server, half) // it is in the rows
		}
	}
	return nil
}

func fail(rows []*Row, err error) {
	for _, row := range rows {
		row.Err = err
	}
}
