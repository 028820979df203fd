package elasticsearch

import (
	"fmt"
	"strconv"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// maxReplyDepth bounds the nesting of a reply, and so the chain of an error's causes.
const maxReplyDepth = 500

// decodeReply reads the result of each item. It does not use encoding/json, which would more than double the cost of
// a batch that is delivered again, since every item of that one has an error.
func decodeReply(body []byte, items int) ([]result, error) {
	var d replyDecoder
	results := make([]result, 0, items)
	body = body[jsonscan.SkipSpace(body, 0):]
	reply := d.open(body, '{')
	for reply.Next() {
		if reply.NameIs("items") {
			results = d.appendResults(results, reply.Value())
		}
	}
	end, err := reply.End()
	if err != nil || jsonscan.SkipSpace(body, end) < len(body) || d.failed || len(results) == 0 {
		return nil, errNotBulkReply
	}
	if len(results) != items {
		return nil, fmt.Errorf("the reply has %d items for the %d that were sent", len(results), items)
	}
	return results, nil
}

// replyDecoder reads the parts of a reply. It takes null for a value that is absent.
type replyDecoder struct {
	failed bool // a value has the wrong type
	text   []byte
	// The latest of the strings that most items share.
	index, errorType string
}

func (d *replyDecoder) appendResults(results []result, array []byte) []result {
	items := d.open(array, '[')
	for items.Next() {
		var r result
		actions := d.open(items.Value(), '{')
		for actions.Next() {
			if actions.NameIs("create") || actions.NameIs("index") || actions.NameIs("update") || actions.NameIs("delete") {
				r = d.result(actions.Value())
			}
		}
		results = append(results, r)
	}
	return results
}

func (d *replyDecoder) result(object []byte) (r result) {
	fields := d.open(object, '{')
	for fields.Next() {
		value := fields.Value()
		switch string(fields.Name()) {
		case `"_index"`:
			r.Index = d.sharedString(value, &d.index)
		case `"_id"`:
			r.ID = string(d.unquote(value))
		case `"failure_store"`:
			r.FailureStore = string(d.unquote(value))
		case `"status"`:
			r.Status = d.number(value)
		case `"error"`:
			r.Error = d.problem(value)
		}
	}
	return r
}

func (d *replyDecoder) problem(object []byte) *problem {
	if isNull(object) {
		return nil
	}
	p := new(problem)
	fields := d.open(object, '{')
	for fields.Next() {
		value := fields.Value()
		switch string(fields.Name()) {
		case `"type"`:
			p.Type = d.sharedString(value, &d.errorType)
		case `"reason"`:
			p.Reason = string(d.unquote(value))
		case `"caused_by"`:
			p.CausedBy = d.problem(value)
		}
	}
	return p
}

// open starts on an object or array, which must begin with this bracket. Any other value has no members.
func (d *replyDecoder) open(value []byte, bracket byte) jsonscan.Members {
	if len(value) == 0 || value[0] != bracket {
		d.wrongType(value)
		value = nil
	}
	return jsonscan.Open(value, 0, maxReplyDepth)
}

// unquote returns a string's text, which is valid until the next call.
func (d *replyDecoder) unquote(value []byte) []byte {
	if value[0] != '"' {
		d.wrongType(value)
		return nil
	}
	d.text, _ = jsonscan.AppendUnquote(d.text[:0], value) // a reason may quote half of a surrogate pair
	return d.text
}

// sharedString returns a string's text, and allocates only if that differs from the latest.
func (d *replyDecoder) sharedString(value []byte, latest *string) string {
	if text := d.unquote(value); string(text) != *latest {
		*latest = string(text)
	}
	return *latest
}

func (d *replyDecoder) number(value []byte) int {
	n, err := strconv.Atoi(string(value))
	if err != nil {
		d.wrongType(value)
	}
	return n
}

func (d *replyDecoder) wrongType(value []byte) {
	if !isNull(value) {
		d.failed = true
	}
}

func isNull(value []byte) bool { return string(value) == "null" }
