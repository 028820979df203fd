package hbase

import (
	"errors"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/connectors/hbase/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
)

const zooKeeperPort = "2181"

var (
	tableName  = regexp.MustCompile(`^([\pL\pN_]+:)?[\pL\pN_][\pL\pN_.-]*$`)
	familyName = regexp.MustCompile(`^[^.:/\\\pC][^:/\\\pC]*$`)
	hostName   = regexp.MustCompile(`^[\w.:%-]+$`)
)

// destination says which cluster, table and column family get the rows.
type destination struct {
	ZooKeeper    []string `toml:"zookeeper,required"`
	ZnodeParent  string   `toml:"znode_parent" default:"/hbase"`
	User         string   `toml:"user" default:"sluice"`
	Table        string   `toml:"table,required"`
	ColumnFamily string   `toml:"column_family,required"`

	config client.Config
}

func (d *destination) check() error {
	d.config = client.Config{Znode: d.ZnodeParent, User: d.User, Table: strings.TrimPrefix(d.Table, "default:"), Family: d.ColumnFamily}
	var errs mistakes
	// HBase's own settings list a quorum with commas, and so does an environment variable.
	for server := range strings.SplitSeq(strings.Join(d.ZooKeeper, ","), ",") {
		address, ok := withPort(strings.TrimSpace(server))
		errs.addIf(!ok, "zookeeper", `%q is not a host or host:port, such as "zk1:2181"; a path belongs in znode_parent`, server)
		d.config.ZooKeeper = append(d.config.ZooKeeper, address)
	}
	errs.addIf(!strings.HasPrefix(d.ZnodeParent, "/"), "znode_parent", `must start with a slash, as "/hbase" does`)
	errs.addIf(d.User == "", "user", "is empty; name a user, or remove the key")
	errs.addIf(!tableName.MatchString(d.Table), "table",
		`%q is not "name" or "namespace:name", made of letters, digits, "_", "-" and "."`, d.Table)
	errs.addIf(len(d.ColumnFamily) > 127 || !familyName.MatchString(d.ColumnFamily), "column_family",
		`%q cannot be a family: that has 1 to 127 printable characters, no ":", "/" or "\", and no leading dot`, d.ColumnFamily)
	return errors.Join(errs...)
}

func withPort(server string) (address string, ok bool) {
	host, port, err := net.SplitHostPort(server)
	if err != nil {
		host, port, err = net.SplitHostPort(server + ":" + zooKeeperPort)
	}
	number, portErr := strconv.ParseUint(port, 10, 16)
	return net.JoinHostPort(host, port), err == nil && portErr == nil && number > 0 && hostName.MatchString(host)
}

type mistakes []error

func (m *mistakes) addIf(wrong bool, key, format string, args ...any) {
	if wrong {
		*m = append(*m, pipeline.KeyErrorf(key, format, args...))
	}
}
