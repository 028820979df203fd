package client

import (
	"context"
	"errors"

	"github.com/tsuna/gohbase/pb"
)

var (
	errUnanswered = errors.New("the region server's reply left out a row")
	mutationPut   = pb.MutationProto_PUT.Enum()
)

// multi puts rows in one request. Unless that fails as a whole, it sets each row's Err.
func (c *Client) multi(ctx context.Context, server string, rows []*Row) error {
	request := newRequest([]byte(c.config.Family), rows)
	var response pb.MultiResponse
	if err := c.call(ctx, server, "Multi", request, &response); err != nil {
		return err
	}
	settle(rows, request, &response)
	return nil
}

// put holds the messages of one row, so that those of a request take one allocation.
type put struct {
	action   pb.Action
	index    uint32
	mutation pb.MutationProto
	family   pb.MutationProto_ColumnValue
	families [1]*pb.MutationProto_ColumnValue
}

func newRequest(family []byte, rows []*Row) *pb.MultiRequest {
	count := 0
	for _, row := range rows {
		count += len(row.Cells)
	}
	puts := make([]put, len(rows))
	values := make([]pb.MutationProto_ColumnValue_QualifierValue, count)
	pointers := make([]*pb.MutationProto_ColumnValue_QualifierValue, 0, count)

	request := new(pb.MultiRequest)
	byRegion := map[*region]*pb.RegionAction{}
	for i, row := range rows {
		first := len(pointers)
		for _, cell := range row.Cells {
			value := &values[len(pointers)]
			value.Qualifier = nonNil(cell.Name)
			value.Value = nonNil(cell.Value)
			pointers = append(pointers, value)
		}
		p := &puts[i]
		p.index = uint32(i)
		p.families[0] = &p.family
		p.family.Family = family
		p.family.QualifierValue = pointers[first:]
		p.mutation.Row = row.Key
		p.mutation.MutateType = mutationPut
		p.mutation.ColumnValue = p.families[:]
		if row.Time != 0 {
			p.mutation.Timestamp = &row.Time
		}
		p.action.Index = &p.index
		p.action.Mutation = &p.mutation

		actions := byRegion[row.region]
		if actions == nil {
			actions = &pb.RegionAction{Region: named(row.region.name)}
			byRegion[row.region] = actions
			request.RegionAction = append(request.RegionAction, actions)
		}
		actions.Action = append(actions.Action, &p.action)
	}
	return request
}

// nonNil keeps an empty field in its message. The server refuses a cell that lacks one.
func nonNil(field []byte) []byte {
	if field == nil {
		return []byte{}
	}
	return field
}

// settle counts a row as stored only if the response says so.
func settle(rows []*Row, request *pb.MultiRequest, response *pb.MultiResponse) {
	fail(rows, errUnanswered)
	if len(response.RegionActionResult) != len(request.RegionAction) {
		return
	}
	for i, results := range response.RegionActionResult {
		if e := results.Exception; e != nil {
			err := explain(e.GetName(), string(e.Value))
			for _, action := range request.RegionAction[i].Action {
				rows[action.GetIndex()].Err = err
			}
			continue
		}
		for _, result := range results.ResultOrException {
			switch e := result.Exception; {
			case result.Index == nil || int(*result.Index) >= len(rows):
			case e != nil:
				rows[*result.Index].Err = explain(e.GetName(), string(e.Value))
			default:
				rows[*result.Index].Err = nil
			}
		}
	}
}
