package client

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// ErrTooLarge marks a row that the server can never take. Every other error is the destination's fault.
var ErrTooLarge = errors.New("too large for HBase")

// cellTooLarge matches the server's complaint, which has no class of its own.
var cellTooLarge = regexp.MustCompile(`with size \d+ exceeds limit of (\d+) bytes`)

var advice = map[string]string{
	"NoSuchColumnFamilyException":  "the table lacks the column family; add it, or correct column_family",
	"NotServingRegionException":    "a region is not online; the table is disabled, or the region is being moved",
	"RegionMovedException":         "a region has moved",
	"RegionOpeningException":       "a region is still opening",
	"ServerNotRunningYetException": "the server is still starting",
	"RegionServerStoppedException": "the server is stopping",
	"RegionTooBusyException":       "the server is overloaded",
	"CallQueueTooBigException":     "the server is overloaded",
	"RpcThrottlingException":       "a quota holds writes back",
	"AccessDeniedException":        "the user may not write, or the cluster requires Kerberos, which this sink lacks",
}

// explain turns a Java exception into an error. Its text quotes row keys, so none of that is kept.
func explain(class, text string) error {
	class = class[strings.LastIndexByte(class, '.')+1:]
	why := advice[class]
	if class == "DoNotRetryIOException" {
		if limit := cellTooLarge.FindAllStringSubmatch(text, -1); limit != nil {
			return fmt.Errorf("%w: a cell is over the %s bytes of hbase.server.keyvalue.maxsize", ErrTooLarge, limit[len(limit)-1][1])
		}
	}
	switch {
	case why != "":
	case strings.Contains(text, "region is read only"):
		why = "the table is read-only"
	default:
		why = "the region server's log may say more"
	}
	return fmt.Errorf("%.100s: %s", class, why)
}
