package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"strings"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"
	"github.com/dustin/go-humanize"

	"github.com/sluice-stream/sluice/pipeline"
)

// A block is a whole number of checksummed chunks.
const chunkSize = 512

// settings is what the sink's keys and Hadoop's files say together. The keys win.
type settings struct {
	options     hdfs.ClientOptions
	login       *login // nil without Kerberos
	replication int    // these two are zero where the namenode's default holds
	blockSize   int64
	umask       fs.FileMode
}

func (s *sink) settings() (settings, error) {
	conf, err := loadConf(cmp.Or(string(s.ConfDir), os.Getenv("HADOOP_CONF_DIR")))
	if err != nil {
		return settings{}, &pipeline.KeyError{Key: "hadoop_conf_dir", Err: err}
	}
	all := settings{options: hdfs.ClientOptionsFromConf(conf)}
	var mistakes []error
	blame := func(key string, err error) {
		if err != nil {
			mistakes = append(mistakes, &pipeline.KeyError{Key: key, Err: err})
		}
	}
	all.options.Addresses, err = namenodes(s.Path.authority, conf)
	blame("path", err)
	blame("hadoop_conf_dir", all.readDefaults(conf))
	if s.Replication != nil {
		all.replication = *s.Replication
	}
	if s.BlockSize != nil {
		all.blockSize = int64(*s.BlockSize)
		blame("block_size", checkBlockSize(all.blockSize))
	}

	switch {
	case s.Kerberos != nil:
		if s.User != "" {
			blame("user", errors.New("with Kerberos the principal is the user; remove this key"))
		}
		all.login, err = s.Kerberos.load(&all.options)
		mistakes = append(mistakes, err)
	case all.options.KerberosClient != nil:
		blame("kerberos", errors.New("the cluster uses Kerberos, says its core-site.xml; add this table, with principal and keytab"))
	default:
		all.options.User, err = userName(s.User)
		blame("user", err)
	}
	return all, errors.Join(mistakes...)
}

func loadConf(dir string) (hadoopconf.HadoopConf, error) {
	if dir == "" {
		return nil, nil
	}
	loaded, err := hadoopconf.Load(dir)
	if err != nil {
		return nil, err
	} else if loaded == nil {
		return nil, fmt.Errorf("%s holds neither core-site.xml nor hdfs-site.xml; correct this key or $HADOOP_CONF_DIR", dir)
	}
	conf := hadoopconf.HadoopConf{}
	for name, value := range loaded {
		conf[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return conf, nil
}

func namenodes(authority string, conf hadoopconf.HadoopConf) ([]string, error) {
	if authority == "" {
		var err error
		authority, _, err = splitURL(cmp.Or(conf["fs.defaultFS"], conf["fs.default.name"]))
		if err != nil || authority == "" {
			return nil, errors.New(`it names no namenode, and nor does fs.defaultFS in hadoop_conf_dir; write "hdfs://namenode:8020/logs"`)
		}
	}
	if members := conf.NamenodesForNameservice(authority); members != nil {
		authority = strings.Join(members, ",")
	}
	return addresses(authority)
}

// readDefaults reads the properties that Hadoop leaves to each client.
func (s *settings) readDefaults(conf hadoopconf.HadoopConf) error {
	var mistakes []error
	invalid := func(name, example string) {
		mistakes = append(mistakes, fmt.Errorf("%s is %q; write a value such as %s", name, conf[name], example))
	}
	if text := conf["dfs.replication"]; text != "" {
		n, err := strconv.ParseUint(text, 10, 15)
		s.replication = int(n)
		if err != nil || n == 0 {
			invalid("dfs.replication", "3")
		}
	}
	if text := conf["dfs.blocksize"]; text != "" {
		if strings.ContainsAny(text, "kmgtKMGT") {
			text += "i" // Hadoop's units are binary
		}
		n, err := humanize.ParseBytes(text)
		s.blockSize = int64(n)
		if err != nil || checkBlockSize(s.blockSize) != nil {
			invalid("dfs.blocksize", "128m")
		}
	}
	umask, err := strconv.ParseUint(cmp.Or(conf["fs.permissions.umask-mode"], "022"), 8, 9)
	s.umask = fs.FileMode(umask)
	if err != nil {
		invalid("fs.permissions.umask-mode", "022")
	}
	return errors.Join(mistakes...)
}

func checkBlockSize(size int64) error {
	if size <= 0 || size%chunkSize != 0 {
		return fmt.Errorf(`it must be a multiple of %d bytes, such as "128MiB"`, chunkSize)
	}
	return nil
}

func userName(configured string) (string, error) {
	if name := cmp.Or(configured, os.Getenv("HADOOP_USER_NAME")); name != "" {
		return name, nil
	}
	current, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("the agent's own user has no name, so set this key: %w", err)
	}
	return current.Username, nil
}
