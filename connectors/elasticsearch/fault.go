package elasticsearch

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The status alone does not tell whose fault an error is: a closed index and a missing pipeline are 400, like a
// mapping conflict. So an event is blamed only for the errors listed here.
var (
	eventErrors = []string{
		"document_parsing_exception", // version 8
		"mapper_parsing_exception",   // version 7
		"strict_dynamic_mapping_exception",
		"invalid_index_name_exception",
		"timestamp_error", // outside a time series' writable range
	}
	// Reasons within illegal_argument_exception, which also covers faults of the cluster's setup.
	eventArguments = regexp.MustCompile(`immense term|^Limit of |^mapper \[|^can't merge |^cannot change field|` +
		`^DocValuesField |^Field name \[|^(object )?field |^failed to parse (field|date)|^startOffset |` +
		`^Inconsistency of field|^Error extracting |timestamp field \[|^the document timestamp `)
	// An update's document is parsed along with the request, so its mistakes fail the request.
	requestContentErrors = []string{"x_content_parse_exception", "json_parse_exception"}

	indexingPressure = regexp.MustCompile(`coordinating_operation_bytes=(\d+), max_coordinating_(?:and_primary_)?bytes=(\d+)`)
	// Where the server starts to quote the document.
	quotation = regexp.MustCompile(`(?s)\.? *(Preview of field's value|The prefix of the first immense term|\n).*`)
)

// problem is an error as the server reports it.
type problem struct {
	Type     string   `json:"type"`
	Reason   string   `json:"reason"`
	CausedBy *problem `json:"caused_by"`
	Header   struct {
		// Processor is set when an ingest processor failed.
		Processor any `json:"processor_type"`
	} `json:"header"`
}

func (p *problem) is(types ...string) bool { return p != nil && slices.Contains(types, p.Type) }

func (p *problem) conflict() bool { return p.is("version_conflict_engine_exception") }

func (p *problem) lacksTimestamp() bool {
	return p != nil && (strings.Contains(p.Reason, "timestamp field [@timestamp] is missing") || p.CausedBy.lacksTimestamp())
}

// String gives the server's reason, short of the values that it quotes.
func (p *problem) String() string {
	if p == nil {
		return "no reason given"
	}
	reason := quotation.ReplaceAllString(p.Reason, "")
	text := fmt.Sprintf("%.100s: %.500s", p.Type, reason)
	if p.CausedBy != nil && reason == p.Reason && !strings.Contains(reason, p.CausedBy.Reason) {
		text += ": " + p.CausedBy.String()
	}
	return text
}

// result is the server's answer on one item.
type result struct {
	Status int      `json:"status"`
	Error  *problem `json:"error"`
}

func (r result) failed() bool { return r.Status/100 != 2 || r.Error != nil }

// absent reports whether a delete found no document, or not even its index.
func (r result) absent() bool {
	return r.Status == http.StatusNotFound && (r.Error == nil || r.Error.is("index_not_found_exception"))
}

// blamesEvent reports whether a failed item can never succeed. othersPassed says that the same request did the
// same action on the same index for another event, which clears the cluster's setup.
func (r result) blamesEvent(othersPassed bool) bool {
	switch p := r.Error; {
	case p == nil, r.Status != http.StatusBadRequest && r.Status != http.StatusInternalServerError:
		return false
	case p.Header.Processor != nil:
		return !p.is("illegal_state_exception") // such as a call to a pipeline that does not exist
	case strings.HasPrefix(strings.ToLower(p.Reason), "failed to parse mapping"): // an index template's
		return false
	case p.is("illegal_argument_exception"):
		return othersPassed || eventArguments.MatchString(p.Reason)
	default:
		return p.is(eventErrors...)
	}
}

func (r result) describe(index string) string {
	return fmt.Sprintf("index %q answered %d: %v", index, r.Status, r.Error)
}

// refusal is the server's answer to a request that it did not carry out.
type refusal struct {
	status  int
	problem *problem
}

func (r *refusal) Error() string {
	text := fmt.Sprintf("answered %d %s", r.status, http.StatusText(r.status))
	if r.problem != nil {
		text += ": " + r.problem.String()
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

// blameRequest says why a whole request failed.
func blameRequest(err error) fault {
	switch r, ok := errors.AsType[*refusal](err); {
	case !ok:
		return destinationFault
	case r.status == http.StatusRequestEntityTooLarge, r.exceedsIndexingMemory():
		return sizeFault
	case r.status == http.StatusBadRequest && r.problem.is(requestContentErrors...):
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
