package elasticsearch

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
)

// mappingConflicts say that a working index has read this very document, and that a value does not fit its field.
var mappingConflicts = []string{
	"document_parsing_exception", // version 8
	"mapper_parsing_exception",   // version 7
}

// documentErrors are the types that speak of a document, though a wrong mapping or pipeline gives them to all.
var documentErrors = []string{"strict_dynamic_mapping_exception", "fail_processor_exception"}

// shardErrors say that a shard cannot answer for now. A multi-get gives no status that would tell.
var shardErrors = []string{
	"no_shard_available_action_exception",
	"unavailable_shards_exception",
	"shard_not_found_exception",
	"illegal_index_shard_state_exception",
	"node_not_connected_exception",
	"node_disconnected_exception",
	"node_closed_exception",
	"es_rejected_execution_exception",
	"rejected_execution_exception", // OpenSearch
	"circuit_breaking_exception",
}

// syntaxErrors say that a document is not acceptable JSON, which can fail others in its request too.
var syntaxErrors = []string{"parse_exception", "x_content_parse_exception", "json_parse_exception"}

var (
	currentVersion = regexp.MustCompile(`current version \[(\d+)\]`)
	// A data stream's refusal, in Elasticsearch's words and OpenSearch's.
	noTimestamp      = regexp.MustCompile(`timestamp field \[@timestamp\] is missing|must contain a single-valued timestamp field '@timestamp'`)
	indexingPressure = regexp.MustCompile(`coordinating_operation_bytes=(\d+), max_coordinating_(?:and_primary_)?bytes=(\d+)`)
	// Where the server starts to quote the document.
	quotation = regexp.MustCompile(`(?s)\.? *(Preview of field's value|The prefix of the first immense term|\n).*`)
)

// problem is an error as the server reports it.
type problem struct {
	Type     string   `json:"type"`
	Reason   string   `json:"reason"`
	CausedBy *problem `json:"caused_by"`
}

func (p *problem) is(types ...string) bool { return p != nil && slices.Contains(types, p.Type) }

func (p *problem) conflict() bool { return p.is("version_conflict_engine_exception") }

// says reports whether its reason, or that of a cause, matches.
func (p *problem) says(reasons *regexp.Regexp) bool {
	return p != nil && (reasons.MatchString(p.Reason) || p.CausedBy.says(reasons))
}

// String gives the server's reason, short of the values that it quotes.
func (p *problem) String() string {
	if p == nil {
		return "no reason given"
	}
	reason := quotation.ReplaceAllString(p.Reason, "")
	text := fmt.Sprintf("%.100s: %.500s", quotation.ReplaceAllString(p.Type, ""), reason)
	if p.CausedBy != nil && reason == p.Reason && !strings.Contains(reason, p.CausedBy.Reason) {
		text += ": " + p.CausedBy.String()
	}
	return text
}

// result is the server's answer on one item.
type result struct {
	Index string `json:"_index"`
	// FailureStore is "used" on a success that only means that a data stream has put a refused document aside.
	FailureStore string   `json:"failure_store"`
	ID           string   `json:"_id"`
	Status       int      `json:"status"`
	Error        *problem `json:"error"`
}

func (r result) failed() bool { return r.Status/100 != 2 || r.Error != nil }

// absent reports whether a delete found no document, or not even its index.
func (r result) absent() bool {
	return r.Status == http.StatusNotFound && (r.Error == nil || r.Error.is("index_not_found_exception"))
}

// busy reports whether the cluster asks for a pause. A full disk has the same status, but blocks only some indexes.
func (r result) busy() bool {
	return r.Status == http.StatusTooManyRequests && !r.Error.is("cluster_block_exception")
}

// temporary reports whether the index is only unable to answer for now, which no event can be blamed for.
func (r result) temporary() bool {
	return r.Status < http.StatusBadRequest || r.Status > http.StatusInternalServerError ||
		r.Status == http.StatusTooManyRequests || r.Status == http.StatusConflict
}

// storedVersion returns the version that a conflict was with, or none.
func (r result) storedVersion() int64 {
	match := currentVersion.FindStringSubmatch(r.Error.Reason)
	if match == nil {
		return none
	}
	version, err := strconv.ParseInt(match[1], 10, 64)
	if err != nil {
		return none
	}
	return version
}

// describe takes the index as [indexing.quote] gives it.
func (r result) describe(index string) string {
	return fmt.Sprintf("index %s answered %d: %s", index, r.Status, pipeline.Private(r.Error.String()))
}

// refusal is the server's answer to a request that it did not carry out.
type refusal struct {
	status  int
	problem *problem
}

func (r *refusal) Error() string {
	text := fmt.Sprintf("answered %d %s", r.status, http.StatusText(r.status))
	if r.problem != nil {
		text += ": " + pipeline.Private(r.problem.String())
	}
	switch {
	case r.status == http.StatusUnauthorized:
		text += "; check username and password, or api_key"
	case r.status/100 == 3:
		text += "; redirects are not followed, so put the final address in urls"
	}
	return text
}

type fault int

const (
	destinationFault fault = iota
	sizeFault
	contentFault
)

// statusOf returns the status with which a request was refused, or 0.
func statusOf(err error) int {
	r, ok := errors.AsType[*refusal](err)
	if !ok {
		return 0
	}
	return r.status
}

// blameRequest says why a whole request may have failed.
func blameRequest(err error) fault {
	switch r, ok := errors.AsType[*refusal](err); {
	case !ok:
		return destinationFault
	case r.status == http.StatusRequestEntityTooLarge, r.exceedsIndexingMemory():
		return sizeFault
	case r.status == http.StatusBadRequest && r.problem != nil:
		return contentFault
	}
	return destinationFault
}

// exceedsIndexingMemory recognizes the 429 that waiting cannot cure: the request alone is larger than all the
// memory that the node allows for indexing.
func (r *refusal) exceedsIndexingMemory() bool {
	if r.status != http.StatusTooManyRequests || r.problem == nil {
		return false
	}
	match := indexingPressure.FindStringSubmatch(r.problem.Reason)
	if match == nil {
		return false
	}
	wanted, _ := strconv.ParseInt(match[1], 10, 64)
	limit, _ := strconv.ParseInt(match[2], 10, 64)
	return wanted > limit
}
