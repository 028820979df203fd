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

// The status alone does not tell whose fault an error is: a closed index and a missing pipeline are 400, like a
// mapping conflict. So an event is blamed only for the errors listed here.
var (
	eventErrors = []string{
		"document_parsing_exception", // version 8
		"mapper_parsing_exception",   // version 7
		"strict_dynamic_mapping_exception",
		"invalid_index_name_exception",
		"timestamp_error", // outside a time series' writable range
		// From an ingest pipeline:
		"fail_processor_exception", "script_exception", "find_match", "class_cast_exception",
	}
	// The document is not acceptable JSON. In an update, or with an ingest pipeline, that can fail the whole request.
	syntaxErrors = []string{"parse_exception", "x_content_parse_exception", "json_parse_exception"}

	// illegal_argument_exception covers faults of both kinds, which only its reason tells apart.
	eventReasons = regexp.MustCompile(`immense term|^Limit of |^mapper \[|^can't merge |^cannot change field|` +
		`^DocValuesField |^Field name \[|^(object )?field |^failed to parse (field|date)|^startOffset |` +
		`^Inconsistency of field|^Error extracting |timestamp field |^the document timestamp |` +
		`^unable to (convert|parse) |^Provided Grok expressions|is not an IP string literal`)
	// These would fail every event, whatever the error's type.
	setupReasons = regexp.MustCompile(`(?i)^(pipeline with id |final pipeline |no write index |only write ops |alias \[|` +
		`validation failed|failed to parse mapping|compile error|unknown (setting|\w+ type) |composable template|` +
		`(custom )?(analyzer|normalizer) |_id must be unset)`)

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
	ID     string   `json:"_id"`
	Status int      `json:"status"`
	Error  *problem `json:"error"`
}

func (r result) failed() bool { return r.Status/100 != 2 || r.Error != nil }

// absent reports whether a delete found no document, or not even its index.
func (r result) absent() bool {
	return r.Status == http.StatusNotFound && (r.Error == nil || r.Error.is("index_not_found_exception"))
}

// blamesEvent reports whether a failed item can never succeed. suspect settles the doubt about an
// illegal_argument_exception whose reason is not known.
func (r result) blamesEvent(suspect bool) bool {
	switch p := r.Error; {
	case r.Status != http.StatusBadRequest && r.Status != http.StatusInternalServerError, p.says(setupReasons):
		return false
	case p.is("illegal_argument_exception"):
		return suspect || p.says(eventReasons)
	default:
		return p.is(eventErrors...) || p.is(syntaxErrors...)
	}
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

// blameRequest says why a whole request failed.
func blameRequest(err error) fault {
	switch r, ok := errors.AsType[*refusal](err); {
	case !ok:
		return destinationFault
	case r.status == http.StatusRequestEntityTooLarge, r.exceedsIndexingMemory():
		return sizeFault
	case r.status == http.StatusBadRequest && r.problem.is(syntaxErrors...):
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
