package changelog

import (
	"fmt"
	"strconv"
	"strings"
)

// Checkpoint names the state that goes with an offset, as text for the offset's commit. It is empty if there is none.
type Checkpoint string

// location is what a [Checkpoint] says: where its manifest is.
type location struct {
	topic     string
	partition int32
	manifest  recordID
}

func (l location) checkpoint() Checkpoint {
	return Checkpoint(fmt.Sprintf("%d/%s/%d/%v", version, l.topic, l.partition, l.manifest))
}

func (c Checkpoint) location() (location, error) {
	fields := strings.Split(string(c), "/")
	if found, _ := strconv.ParseUint(fields[0], 10, 32); found > version {
		return location{}, newerError(found)
	}
	if len(fields) != 4 {
		return location{}, errDamaged
	}
	partition, _ := strconv.ParseUint(fields[2], 10, 31)
	id, _ := parseID(fields[3])
	l := location{fields[1], int32(partition), id}
	if l.checkpoint() != c { // a field did not parse
		return location{}, errDamaged
	}
	return l, nil
}
