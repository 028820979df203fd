package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sort"

	"github.com/tsuna/gohbase/pb"
)

const (
	metaRegion  = "hbase:meta,,1"
	metaPerPage = 1000
)

// region is a range of row keys, from start up to end. An empty end is the end of the table.
type region struct {
	name, start, end []byte
	server           string
}

// layout holds a table's regions in order. It has gaps where a region has no server yet, and never changes.
type layout []region

// find returns the region of a row key, or nil.
func (l layout) find(key []byte) *region {
	i := sort.Search(len(l), func(i int) bool { return bytes.Compare(l[i].start, key) > 0 }) - 1
	if i < 0 || len(l[i].end) > 0 && bytes.Compare(key, l[i].end) >= 0 {
		return nil
	}
	return &l[i]
}

// lookUp reads all of the table's regions from hbase:meta, whose row keys are "table,start,id".
func (c *Client) lookUp(ctx context.Context) (layout, error) {
	server, err := c.findMeta(ctx)
	if err != nil {
		return nil, err
	}
	scan := &pb.Scan{
		Column:   []*pb.Column{{Family: []byte("info"), Qualifier: [][]byte{[]byte("regioninfo"), []byte("server")}}},
		StartRow: []byte(c.config.Table + ",,"),
		StopRow:  []byte(c.config.Table + " ,,"), // the next name that a table could have
	}
	request := &pb.ScanRequest{Region: named([]byte(metaRegion)), Scan: scan, NumberOfRows: new(uint32(metaPerPage)), CloseScanner: new(true)}
	var regions layout
	for exists := false; ; exists = true {
		var page pb.ScanResponse
		if err := c.call(ctx, server, "Scan", request, &page); err != nil {
			return nil, fmt.Errorf("read hbase:meta at %s: %w", server, err)
		}
		if len(page.Results) == 0 && exists {
			return regions, nil
		} else if len(page.Results) == 0 {
			return nil, errors.New("the table does not exist; create it, or correct table")
		}
		for _, row := range page.Results {
			r, err := parseRegion(row)
			if err != nil {
				return nil, fmt.Errorf("read a region in hbase:meta: %w", err)
			}
			if r.server != "" {
				regions = append(regions, r)
			}
			scan.StartRow = append(bytes.Clone(r.name), 0)
		}
	}
}

// parseRegion gives no server to a region that takes no rows, such as the parent of a split.
func parseRegion(row *pb.Result) (r region, err error) {
	var info pb.RegionInfo
	for _, cell := range row.Cell {
		r.name = cell.Row
		if string(cell.Qualifier) == "server" {
			r.server = string(cell.Value)
		} else if err := unmarshalStored(cell.Value, &info); err != nil {
			return r, err
		}
	}
	if info.TableName == nil || info.GetOffline() || info.GetSplit() {
		r.server = ""
	}
	r.start = info.StartKey
	r.end = info.EndKey
	return r, nil
}

func named(region []byte) *pb.RegionSpecifier {
	return &pb.RegionSpecifier{Type: pb.RegionSpecifier_REGION_NAME.Enum(), Value: region}
}
