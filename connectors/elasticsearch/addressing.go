package elasticsearch

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/connectors/internal/recordid"
	"github.com/sluice-stream/sluice/pipeline"
)

// maxIDBytes is the server's limit. One longer id would fail its whole request.
const maxIDBytes = 512

// The headers of a Kafka record.
const (
	offsetHeader    = "offset"
	partitionHeader = "partition"
)

type action string

const (
	actionCreate action = "create"
	actionIndex  action = "index"
	actionUpdate action = "update"
	actionDelete action = "delete"
)

// replaces reports whether the action's effect is the same whatever came before it.
func (a action) replaces() bool { return a == actionIndex || a == actionDelete }

// addressing decides which document an event changes, and how.
type addressing struct {
	indexing
	DataStream    bool   `toml:"data_stream"`
	AutoID        bool   `toml:"auto_id"`
	IDHeader      string `toml:"id_header"`
	Action        string `toml:"action" enum:"create,index,update"`
	ActionHeader  string `toml:"action_header"`
	VersionHeader string `toml:"version_header"`
	ChangesIndex  string `toml:"changes_index" default:"sluice-changes"`

	usual action
}

// ordered reports whether different events may change one document.
func (a *addressing) ordered() bool { return a.IDHeader != "" }

// changes reports whether a later event with a document's id is meant to change it.
func (a *addressing) changes() bool {
	return a.ordered() && (a.usual != actionCreate || a.ActionHeader != "")
}

// ownVersions reports whether every event brings its document's version. The header "offset" may be a Kafka record's,
// which starts again with its topic, and so cannot be one.
func (a *addressing) ownVersions() bool {
	return a.VersionHeader != "" && a.VersionHeader != offsetHeader
}

// replacesRepeats reports whether an event that finds its own document should replace it.
func (a *addressing) replacesRepeats() bool {
	return !a.ordered() && !a.DataStream && action(a.Action) != actionCreate
}

func (a *addressing) check() error {
	a.usual = action(a.Action)
	switch {
	case a.usual != "":
	case a.ordered() && !a.DataStream:
		a.usual = actionIndex
	default:
		a.usual = actionCreate
	}

	errs := []error{a.indexing.check()}
	if a.ChangesIndex != "" {
		if err := a.checkName([]byte(a.ChangesIndex)); err != nil {
			errs = append(errs, pipeline.KeyErrorf("changes_index", "%w", err))
		}
	}
	refuse := func(wrong bool, key, why string) {
		if wrong {
			errs = append(errs, pipeline.KeyErrorf(key, "%s", why))
		}
	}
	const needsID = "needs id_header, to say which document an event changes"
	const onlyCreate = `a data stream takes only the action "create"; remove this key or data_stream`
	refuse(a.AutoID && a.ordered(), "auto_id", "ids cannot come from both the server and id_header; remove one")
	refuse(a.usual == actionUpdate && !a.ordered(), "action", `"update" `+needsID)
	refuse(a.ActionHeader != "" && !a.ordered(), "action_header", needsID)
	refuse(a.VersionHeader != "" && !a.ordered(), "version_header", needsID)
	refuse(a.VersionHeader != "" && a.ordered() && a.usual != actionIndex, "version_header", `needs action = "index"`)
	refuse(a.DataStream && a.usual != actionCreate, "action", onlyCreate)
	refuse(a.DataStream && a.ActionHeader != "", "action_header", onlyCreate)
	refuse(a.changes() && strings.EqualFold(a.ChangesIndex, a.Index.String()) && a.ChangesIndex != "",
		"changes_index", "is the same as index; give it another name")
	return errors.Join(errs...)
}

func (a *addressing) actionOf(e pipeline.Event) (action, error) {
	chosen := a.usual
	tombstone := e.Body() == nil
	if name := e.Header(a.ActionHeader); a.ActionHeader != "" && name != nil {
		if chosen = parseAction(name); chosen == "" {
			return "", fmt.Errorf("header %q is none of create, index, update and delete", a.ActionHeader)
		}
	}
	switch {
	case tombstone && (!a.ordered() || chosen == actionCreate):
		return "", errors.New(`the event has no body; a tombstone deletes a document only with id_header and an action other than "create"`)
	case tombstone:
		return actionDelete, nil
	case a.VersionHeader != "" && !chosen.replaces():
		return "", fmt.Errorf("the action %q cannot be used with version_header", chosen)
	}
	return chosen, nil
}

func parseAction(name []byte) action {
	for _, known := range [...]action{actionCreate, actionIndex, actionUpdate, actionDelete} {
		if len(name) == len(known) && strings.EqualFold(string(name), string(known)) {
			return known
		}
	}
	return ""
}

func (a *addressing) idOf(e pipeline.Event) ([]byte, error) {
	switch id := e.Header(a.IDHeader); {
	case len(id) == 0:
		return nil, fmt.Errorf("header %q, the document's id, is missing or empty", a.IDHeader)
	case len(id) > maxIDBytes:
		return nil, fmt.Errorf("header %q, the document's id, has %d bytes; the limit is %d", a.IDHeader, len(id), maxIDBytes)
	case !utf8.Valid(id):
		return nil, fmt.Errorf("header %q, the document's id, is not UTF-8", a.IDHeader)
	default:
		return id, nil
	}
}

// placeOf returns where a change stands among those to its document.
func (a *addressing) placeOf(e pipeline.Event) (place, error) {
	p := place{version: none, position: none, arrival: arrivalOf(e)}
	if !a.changes() {
		return p, nil
	}
	p.version = p.arrival
	if a.VersionHeader == "" {
		return p, nil
	}
	number, err := strconv.ParseUint(string(e.Header(a.VersionHeader)), 10, 63)
	if err != nil {
		return p, fmt.Errorf("header %q, the document's version, is missing or not a whole number below 2^63", a.VersionHeader)
	}
	if a.VersionHeader == offsetHeader && e.Header(partitionHeader) != nil {
		p.position = recordid.Version(e.ID(), int64(number))
	} else {
		p.version = int64(number)
		p.own = true
	}
	return p, nil
}

// arrivalOf returns the event's [pipeline.ArrivalHeader], or none.
func arrivalOf(e pipeline.Event) int64 {
	header := e.Header(pipeline.ArrivalHeader)
	if header == nil {
		return none
	}
	stamp, err := strconv.ParseUint(string(header), 10, 63)
	if err != nil {
		return none
	}
	return int64(stamp)
}
