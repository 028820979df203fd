package tablefile

import (
	"errors"
	"fmt"
	"io"
	"net/netip"

	"github.com/oschwald/maxminddb-golang/v2"

	"github.com/sluice-stream/sluice/pipeline"
)

const maxMMDB = 1 << 30

var errDamaged = errors.New("the database is damaged; download it again")

var databases Cache[maxminddb.Reader]

// MMDB is a MaxMind database of IP networks. It is safe for concurrent use, and is never closed.
type MMDB struct{ *maxminddb.Reader }

// OpenMMDB returns the one copy of a database. An error is about the key "file".
func OpenMMDB(path pipeline.Path) (MMDB, error) {
	reader, err := databases.Get(path, maxMMDB, "", readMMDB)
	return MMDB{reader}, err
}

func readMMDB(content *io.SectionReader) (*maxminddb.Reader, error) {
	bytes := make([]byte, content.Size())
	if _, err := io.ReadFull(FromStart(content), bytes); err != nil {
		return nil, err
	}
	db, err := maxminddb.OpenBytes(bytes)
	if err != nil {
		return nil, fmt.Errorf("%w; if it is an archive, unpack it, or else download it again", err)
	}
	return db, nil
}

// Find returns the record of the network that holds an address.
func (db MMDB) Find(address netip.Addr) (record maxminddb.Result, found bool, err error) {
	address = address.Unmap()
	if address.Is6() && db.Metadata.IPVersion == 4 {
		return record, false, nil
	}
	record = db.Lookup(address)
	if record.Err() != nil {
		return record, false, errDamaged
	}
	return record, record.Found(), nil
}
