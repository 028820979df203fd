package elasticsearch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// replyFields keeps replies small. Every item has a status, so none vanishes and their positions hold.
const replyFields = "items.*.status,items.*.error.type,items.*.error.reason,items.*.error.header.processor_type," +
	"items.*.error.caused_by.type,items.*.error.caused_by.reason"

var errNotBulkReply = errors.New("the reply is not the bulk API's; check that urls lead to Elasticsearch")

// parseReply returns one result for each item that was sent, or none if they plainly all succeeded.
func parseReply(body []byte, items int) ([]result, error) {
	if allSucceeded(body, items) {
		return nil, nil
	}
	return decodeReply(body, items)
}

var successes = [...][]byte{
	[]byte(`{"create":{"status":201}}`),
	[]byte(`{"index":{"status":201}}`), []byte(`{"index":{"status":200}}`),
	[]byte(`{"update":{"status":201}}`), []byte(`{"update":{"status":200}}`),
	[]byte(`{"delete":{"status":200}}`),
}

// allSucceeded recognizes the usual reply byte for byte, which is far cheaper than decoding it.
func allSucceeded(body []byte, items int) bool {
	rest, ok := bytes.CutPrefix(body, []byte(`{"items":[`))
	for ; ok && items > 0; items-- {
		for _, success := range successes {
			if rest, ok = bytes.CutPrefix(rest, success); ok {
				break
			}
		}
		if ok && items > 1 {
			rest, ok = bytes.CutPrefix(rest, []byte(","))
		}
	}
	return ok && string(rest) == "]}"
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
