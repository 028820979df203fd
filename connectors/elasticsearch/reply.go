package elasticsearch

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"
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
		items[i].landed = cmp.Or(r.Index, items[i].index)
	}
	return results, nil
}

// allSucceeded recognizes the usual reply, which is far cheaper than decoding it:
//
//	{"items":[{"create":{"_index":"i","_id":"a","status":201}},{"delete":{"_index":"i","_id":"b","status":200}}]}
func allSucceeded(body []byte, items []item) bool {
	var landed string
	i := skipWord(body, 0, `{"items":[`)
	for n := range items {
		if n > 0 {
			i = skipWord(body, i, ",")
		}
		start := skipOneOf(body, i, `{"create":{"_index":`, `{"index":{"_index":`, `{"update":{"_index":`, `{"delete":{"_index":`)
		i = skipString(body, start)
		if i == invalid {
			return false
		}
		switch name := body[start+1 : i-1]; {
		case string(name) == landed:
		case string(name) == items[n].index:
			landed = items[n].index
		default:
			landed = string(name)
		}
		items[n].landed = landed
		i = skipString(body, skipWord(body, i, `,"_id":`))
		i = skipOneOf(body, i, `,"status":201}}`, `,"status":200}}`)
	}
	return skipWord(body, i, "]}") == len(body)
}

func skipOneOf(text []byte, i int, words ...string) int {
	for _, word := range words {
		if end := skipWord(text, i, word); end != invalid {
			return end
		}
	}
	return invalid
}

func decodeReply(body []byte, items int) ([]result, error) {
	type answer struct {
		Create result `json:"create"`
		Index  result `json:"index"`
		Update result `json:"update"`
		Delete result `json:"delete"`
	}
	reply := struct {
		Items []answer `json:"items"`
	}{make([]answer, 0, items)}
	// A reason that quotes half a surrogate pair must not hide the other results.
	if json.Unmarshal(body, &reply, jsontext.AllowInvalidUTF8(true)) != nil || len(reply.Items) == 0 {
		return nil, errNotBulkReply
	}
	if len(reply.Items) != items {
		return nil, fmt.Errorf("the reply has %d items for the %d that were sent", len(reply.Items), items)
	}
	results := make([]result, items)
	for i, a := range reply.Items {
		results[i] = cmp.Or(a.Create, a.Index, a.Update, a.Delete)
	}
	return results, nil
}

// realign moves results to the items whose ids they carry. OpenSearch 3.5 shuffles those of the documents that an
// ingest pipeline failed or dropped, so that by position a failure could pass for a success.
func realign(results []result, items []item) {
	var misplaced []int
	strays := map[xxh3.Uint128][]result{}
	for i, r := range results {
		if id := xxh3.HashString128(r.ID); id != items[i].document.id {
			misplaced, strays[id] = append(misplaced, i), append(strays[id], r)
		}
	}
	for _, i := range misplaced {
		if id := items[i].document.id; len(strays[id]) > 0 {
			results[i], strays[id] = strays[id][0], strays[id][1:]
		}
	}
}
