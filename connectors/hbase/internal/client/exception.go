package client

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// A row's Err wraps one of these, unless it is the fault of the whole table or cluster.
var (
	// ErrTooLarge marks a row that the server can never take.
	ErrTooLarge = errors.New("too large for HBase")
	// ErrRefused marks a row that the server refused when it came alone, for a reason that may hold for any row.
	ErrRefused = errors.New("the row was refused")
	// ErrRegion marks a row whose region cannot be written, while others may be.
	ErrRegion = errors.New("its region cannot be written")
)

// cellTooLarge matches the server's complaint, which has no class of its own.
var cellTooLarge = regexp.MustCompile(`with size \d+ exceeds limit of (\d+) bytes`)

// scope is what an exception is about.
type scope int

const (
	ofRegion scope = iota // or of its server
	ofTable
	ofSomeRow // of the region's part of the request
	ofRequest // it is too large
)

// exception is a Java exception. Its text quotes row keys, so none of that is kept.
type exception struct {
	class, why string
	scope      scope
}

func (e exception) Error() string { return fmt.Sprintf("%.100s: %s", e.class, e.why) }

const seeLog = "the region server's log may say more"

var exceptions = map[string]exception{
	"NoSuchColumnFamilyException":  {scope: ofTable, why: "the table lacks the column family; add it, or correct column_family"},
	"SpaceLimitingException":       {scope: ofTable, why: "the table is over its space quota"},
	"RpcThrottlingException":       {scope: ofTable, why: "a quota holds writes back"},
	"AccessDeniedException":        {scope: ofTable, why: "the user may not write, or the cluster requires Kerberos, which this sink lacks"},
	"NotServingRegionException":    {why: "a region is not online; the table is disabled, or the region is being moved"},
	"RegionMovedException":         {why: "a region has moved"},
	"RegionOpeningException":       {why: "a region is still opening"},
	"ServerNotRunningYetException": {why: "the server is still starting"},
	"RegionServerStoppedException": {why: "the server is stopping"},
	"RegionTooBusyException":       {why: "the server is overloaded"},
	"CallQueueTooBigException":     {why: "the server is overloaded"},
	"DoNotRetryIOException":        {scope: ofSomeRow, why: seeLog},
	"FailedSanityCheckException":   {scope: ofSomeRow, why: "the server finds it invalid, perhaps as the agent's clock is ahead"},
	"ConstraintException":          {scope: ofSomeRow, why: "it breaks a constraint of the table"},
}

// explain turns a Java exception into an error.
func explain(class, text string) error {
	class = class[strings.LastIndexByte(class, '.')+1:]
	if class == "DoNotRetryIOException" {
		if limit := cellTooLarge.FindAllStringSubmatch(text, -1); limit != nil {
			return fmt.Errorf("%w: a cell is over the %s bytes of hbase.server.keyvalue.maxsize", ErrTooLarge, limit[len(limit)-1][1])
		}
	}
	e, known := exceptions[class]
	switch {
	case strings.Contains(text, "region is read only"):
		e = exception{scope: ofTable, why: "the table is read-only"}
	case strings.Contains(text, "hbase.ipc.max.request.size"): // its class depends on the client's version
		e = exception{scope: ofRequest, why: "it is over hbase.ipc.max.request.size"}
	case strings.Contains(text, "Rejecting large batch operation"):
		e = exception{scope: ofRequest, why: "it is over hbase.rpc.rows.warning.threshold"}
	case !known:
		e.why = seeLog
	}
	e.class = class
	return e
}

// scopeOf takes an error that is no exception for the fault of a server.
func scopeOf(err error) scope {
	e, _ := errors.AsType[exception](err)
	return e.scope
}
