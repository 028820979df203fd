package lookup

import (
	"errors"
	"fmt"
	"io"
	"net/netip"
	"strconv"

	"github.com/oschwald/maxminddb-golang/v2"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

const maxMMDB = 1 << 30

var (
	errNotAddress = errors.New("the key is not an IP address")
	errRecord     = errors.New("the database's record is damaged, or a path in headers does not fit it")
	errNotValue   = errors.New("a path in headers leads to a map or a list; extend it to one value")
)

type mmdbTable struct {
	db    *maxminddb.Reader
	paths [][]any
}

var databases cache[maxminddb.Reader]

func readMMDB(content *io.SectionReader) (*maxminddb.Reader, error) {
	bytes := make([]byte, content.Size())
	if _, err := io.ReadFull(fromStart(content), bytes); err != nil {
		return nil, err
	}
	db, err := maxminddb.OpenBytes(bytes)
	if err != nil {
		return nil, fmt.Errorf("%w; if it is an archive, unpack it, or else download it again", err)
	}
	return db, nil
}

func (l *lookup) loadMMDB() (table, error) {
	db, err := databases.get(l.File, maxMMDB, "", readMMDB)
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
	if address = address.Unmap(); address.Is6() && t.db.Metadata.IPVersion == 4 {
		return false, nil
	}
	record := t.db.Lookup(address)
	if record.Err() != nil {
		return false, errRecord
	}
	if !record.Found() {
		return false, nil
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
