package elasticsearch

import (
	"cmp"
	"errors"

	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// replyFields keeps replies small. Every item has a status, so none vanishes and their positions hold.
const replyFields = "items.*._index,items.*._id,items.*.status,items.*.failure_store,items.*.error.type,items.*.error.reason," +
	"items.*.error.caused_by.type,items.*.error.caused_by.reason"

var errNotBulkReply = errors.New("the reply is not the bulk API's; check that urls lead to Elasticsearch")

// parseReply returns one result for each item that was sent, or none if they plainly all succeeded. It notes in each
// item where it landed.
func parseReply(body []byte, items []item) ([]result, error) {
	if allSucceeded(body, items) {
		return nil, nil
	}
	results, err := decodeReply(body, len(items))
	if err != nil {
		return nil, err
	}
	realign(results, items)
	for i, r := range results {
		items[i].writtenTo = cmp.Or(r.Index, items[i].index)
	}
	return results, nil
}

// allSucceeded recognizes the usual reply, which is far cheaper than decoding it:
//
//	{"items":[{"create":{"_index":"i","_id":"a","status":201}},{"delete":{"_index":"i","_id":"b","status":200}}]}
func allSucceeded(body []byte, items []item) bool {
	var writtenTo string
	reply := matcher{rest: body}
	reply.expect(`{"items":[`)
	for n := range items {
		if n > 0 {
			reply.expect(",")
		}
		if !reply.accept(`{"create"`) && !reply.accept(`{"index"`) && !reply.accept(`{"update"`) {
			reply.expect(`{"delete"`)
		}
		reply.expect(`:{"_index":`)
		index := reply.readString()
		reply.expect(`,"_id":`)
		reply.readString()
		if !reply.accept(`,"status":201}}`) {
			reply.expect(`,"status":200}}`)
		}
		switch {
		case reply.failed:
			return false
		case string(index) == writtenTo:
		case string(index) == items[n].index:
			writtenTo = items[n].index
		default:
			writtenTo = string(index)
		}
		items[n].writtenTo = writtenTo
	}
	reply.expect("]}")
	return !reply.failed && len(reply.rest) == 0
}

// matcher reads a text whose exact form is expected.
type matcher struct {
	rest   []byte
	failed bool
}

// accept reads text if that comes next, and reports whether it did.
func (m *matcher) accept(text string) bool {
	if len(m.rest) < len(text) || string(m.rest[:len(text)]) != text {
		return false
	}
	m.rest = m.rest[len(text):]
	return true
}

// expect reads text, which must come next.
func (m *matcher) expect(text string) {
	if !m.accept(text) {
		m.failed = true
	}
}

// readString reads a JSON string, and returns what stands between its quotes.
func (m *matcher) readString() []byte {
	end, err := jsonscan.SkipValue(m.rest, 0, 0)
	if err != nil || m.rest[0] != '"' {
		m.failed = true
		return nil
	}
	content := m.rest[1 : end-1]
	m.rest = m.rest[end:]
	return content
}

// realign moves results to the items whose ids they carry. OpenSearch 3.5 shuffles those of the documents that an
// ingest pipeline failed or dropped, so that by position a failure could pass for a success.
func realign(results []result, items []item) {
	var misplaced []int
	unmatched := map[xxh3.Uint128][]result{}
	for i, r := range results {
		if id := xxh3.HashString128(r.ID); id != items[i].document.id {
			misplaced = append(misplaced, i)
			unmatched[id] = append(unmatched[id], r)
		}
	}
	for _, i := range misplaced {
		if id := items[i].document.id; len(unmatched[id]) > 0 {
			results[i] = unmatched[id][0]
			unmatched[id] = unmatched[id][1:]
		}
	}
}
