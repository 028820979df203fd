package lookup

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"

	"github.com/sluice-stream/sluice/filters/builtin/internal/tablefile"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

var (
	errNotAddress = errors.New("the key is not an IP address")
	errRecord     = errors.New("the database's record is damaged, or a path in headers does not fit it")
	errNotValue   = errors.New("a path in headers leads to a map or a list; extend it to one value")
)

type mmdbTable struct {
	db    tablefile.MMDB
	paths [][]any
}

func (l *lookup) loadMMDB() (table, error) {
	db, err := tablefile.OpenMMDB(l.File)
	if err != nil {
		return nil, err
	}
	t := &mmdbTable{db: db}
	for _, header := range l.names {
		parsed, err := document.ParsePath(l.Headers[header])
		if err != nil {
			return nil, &pipeline.KeyError{Key: "headers", Err: err}
		}
		var path []any
		for _, name := range parsed.Names() {
			if index, err := strconv.Atoi(name); err == nil {
				path = append(path, index)
			} else {
				path = append(path, name)
			}
		}
		t.paths = append(t.paths, path)
	}
	return t, nil
}

func (t *mmdbTable) find(key []byte, row []string) (bool, error) {
	address, err := netip.ParseAddr(string(key))
	if err != nil {
		return false, errNotAddress
	}
	record, found, err := t.db.Find(address)
	if !found {
		return false, err
	}
	for i, path := range t.paths {
		var value any
		if record.DecodePath(&value, path...) != nil {
			return false, errRecord
		}
		switch value := value.(type) {
		case nil:
		case string:
			row[i] = value
		case []byte:
			row[i] = string(value)
		case map[string]any, []any:
			return false, errNotValue
		default:
			row[i] = fmt.Sprint(value)
		}
	}
	return true, nil
}
