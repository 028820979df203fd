package translate

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/tomldoc"
)

func hdfsSink(s *scope) {
	// A prefix may have directories in it.
	dir, prefix := path.Split(s.template("hdfs.filePrefix", s.text("hdfs.filePrefix", "FlumeData")))
	target := s.template("hdfs.path", s.required("hdfs.path"))
	if dir != "" {
		target = strings.TrimSuffix(target, "/") + "/" + dir
	}
	s.hdfsLocation(target)
	s.hdfsClock()
	extension := s.hdfsFormat()

	s.Set("prefix", prefix)
	s.Set("numbering", "millis")
	s.Set("suffix", s.text("hdfs.fileSuffix", extension))
	s.copyKey("hdfs.inUsePrefix", "in_use_prefix")
	s.copyKey("hdfs.inUseSuffix", "in_use_suffix")
	if s.boolean("hdfs.emptyInUseSuffix", false) {
		s.Set("in_use_suffix", "")
	}
	s.Set("roll_size", tomldoc.Size(0))
	s.Set("roll_body_size", tomldoc.Size(max(s.integer("hdfs.rollSize", 1024), 0)))
	s.Set("roll_count", max(s.integer("hdfs.rollCount", 10), 0))
	s.Set("roll_interval", s.duration("hdfs.rollInterval", 30, time.Second))
	s.Set("roll_idle", s.duration("hdfs.idleTimeout", 0, time.Second))
	s.Set("max_open_files", min(max(s.integer("hdfs.maxOpenFiles", 5000), 1), 100_000))
	s.timeout("hdfs.callTimeout")
	s.ignoreTuning("hdfs.batchSize", "hdfs.threadsPoolSize", "hdfs.rollTimerPoolSize", "hdfs.minBlockReplicas", "hdfs.closeTries",
		"hdfs.retryInterval", "hdfs.txnEventMax", "hdfs.useRawLocalFileSystem")
}

// hdfsLocation chooses between HDFS and the local disk, as Hadoop's client does.
func (s *scope) hdfsLocation(target string) {
	confDir, defaultFS := s.hadoopConf()
	scheme, rest, hasScheme := strings.Cut(target, ":/")
	hasScheme = hasScheme && !strings.ContainsAny(scheme, "/%")
	if !hasScheme {
		scheme, _, _ = strings.Cut(defaultFS, ":")
	}
	principal := s.text("hdfs.kerberosPrincipal", "")
	keytab := s.text("hdfs.kerberosKeytab", "")
	proxy := s.text("hdfs.proxyUser", "")
	switch scheme = strings.ToLower(scheme); {
	case scheme == "file" || scheme == "":
		if hasScheme {
			target = "/" + rest
		} else if target != "" {
			s.warn("hdfs.path", "hdfs.path names no namenode, and no core-site.xml here does, so as in Flume it is on the local disk. "+
				"For HDFS, write hdfs://HOST:PORT/..., or set HADOOP_CONF_DIR")
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(literal(s.WorkDir), target)
		}
		s.Set("type", "file")
		s.Set("path", filepath.Clean(target))
		return
	case scheme != "hdfs":
		s.needJava("hdfs.path", fmt.Sprintf("Sluice lacks the file system %q", scheme), "use hdfs://, or file:// on a mounted one")
	case hasScheme && !strings.HasPrefix(rest, "/"):
		target = "/" + rest
	case !hasScheme && !strings.HasPrefix(target, "/"):
		s.refuse("hdfs.path", "a path under the user's home in HDFS is not supported; start it with /user/NAME/")
	}
	s.Set("path", strings.TrimSuffix(target, "/"))
	if confDir != "" {
		s.Set("hadoop_conf_dir", confDir)
	}
	switch {
	case principal != "" && proxy != "":
		s.needJava("hdfs.proxyUser", "Sluice has no proxy user with Kerberos", "use that user's own principal and keytab")
	case principal != "":
		kerberos := map[string]string{"principal": principal, "keytab": s.absolute(keytab)}
		if file := s.kerberosConfig(); file != "" {
			kerberos["config"] = file
		}
		s.Set("kerberos", kerberos)
	case proxy != "":
		s.Set("user", proxy)
	}
}

// hadoopConf finds Hadoop's files where Flume's class path would, and the file system that they name.
func (t *translation) hadoopConf() (dir, defaultFS string) {
	dirs := []string{t.ConfDir, os.Getenv("HADOOP_CONF_DIR")}
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		dirs = append(dirs, filepath.Join(home, "etc", "hadoop"))
	}
	for _, dir := range append(dirs, "/etc/hadoop/conf") {
		if dir == "" {
			continue
		}
		if conf, err := hadoopconf.Load(t.absolute(dir)); err != nil {
			return t.absolute(dir), "hdfs:" // the sink says what is wrong with them
		} else if conf != nil {
			return t.absolute(dir), strings.TrimSpace(conf["fs.defaultFS"] + " " + conf["fs.default.name"])
		}
	}
	return "", ""
}

// hdfsFormat returns the extension that Flume would add.
func (s *scope) hdfsFormat() (extension string) {
	fileType := s.choice("hdfs.fileType", "SequenceFile", "DataStream", "CompressedStream")
	codec := s.text("hdfs.codeC", "")
	if fileType == "SequenceFile" {
		formats := map[string]string{"Writable": "sequence", "Text": "sequence_text"}
		s.Set("format", formats[s.choice("hdfs.writeFormat", "Writable", "Text")])
		s.warnUnsupported("serializer", "hdfs.fileType is SequenceFile")
	} else {
		s.serializer("serializer")
		s.ignoreTuning("hdfs.writeFormat")
	}
	switch {
	case codec == "" && fileType == "CompressedStream":
		s.leaveOut("hdfs.fileType", "a CompressedStream needs hdfs.codeC")
	case codec == "":
	case fileType == "DataStream":
		s.leaveOut("hdfs.codeC", "a DataStream takes no hdfs.codeC; write hdfs.fileType = CompressedStream")
	case s.Get("format") == "avro":
		s.needJava("hdfs.codeC", "Sluice writes no Avro files inside a CompressedStream", "use a DataStream with serializer.compressionCodec")
	default:
		name := strings.TrimSuffix(strings.ToLower(className(codec)), "codec")
		known, ok := codecs[name]
		s.Set("compression", known.sluice)
		const instead = "use gzip, bzip2, deflate, snappy, lz4 or zstandard"
		if !ok && (name == "lzo" || name == "lzop" || isClass(codec)) {
			s.needJava("hdfs.codeC", fmt.Sprintf("Sluice lacks the codec %q", codec), instead)
		} else if !ok {
			s.refuse("hdfs.codeC", "the codec %q is not supported; %s", codec, instead)
		}
		return known.extension
	}
	return ""
}

var codecs = map[string]struct{ sluice, extension string }{
	"gzip": {"gzip", ".gz"}, "snappy": {"snappy", ".snappy"}, "zstandard": {"zstd", ".zst"}, "bzip2": {"bzip2", ".bz2"},
	"default": {"deflate", ".deflate"}, "deflate": {"deflate", ".deflate"}, "lz4": {"lz4", ".lz4"},
}
