package translate

import (
	"cmp"
	"net"
	"strings"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/javaregex"
)

const shapeInWasm = "shape the events in a Wasm interceptor; see `sluice filter new`"

// isFlumeClass reports whether value names one of the classes, in any of Flume's packages.
func isFlumeClass(value string, names ...string) bool {
	for _, name := range names {
		if strings.HasPrefix(value, "org.apache.flume.") && strings.EqualFold(className(value), name) {
			return true
		}
	}
	return false
}

func elasticsearchSink(s *scope) {
	rest := s.choice("client", "transport", "rest") == "rest"
	var urls []string
	for _, name := range commas(s.required("hostNames")) {
		if host, port, err := net.SplitHostPort(name); err != nil && !strings.Contains(name, "://") {
			name = net.JoinHostPort(name, "9200")
		} else if !rest && port != "9200" && !strings.Contains(name, "://") {
			name = net.JoinHostPort(host, "9200")
			s.warn("hostNames", "Sluice speaks HTTP, and tries its usual port 9200; for another, set client = rest and name that port")
		}
		if !strings.Contains(name, "://") {
			name = "http://" + name
		}
		urls = append(urls, name)
	}
	s.Set("urls", distinct(urls))

	index := s.template("indexName", s.text("indexName", "flume"))
	if strings.HasPrefix(index, "%{") { // without that header there is no valid name, so the event is a dead letter
		index = strings.Replace(index, ":-}", "}", 1)
	}
	switch builder := s.text("indexNameBuilder", ""); {
	case builder == "", isFlumeClass(builder, "TimeBasedIndexNameBuilder"):
		index += "-%Y-%m-%d"
	case !isFlumeClass(builder, "SimpleIndexNameBuilder"):
		s.needClass("indexNameBuilder", "use SimpleIndexNameBuilder, with escapes in indexName")
	}
	s.Set("index", index)
	switch serializer := s.text("serializer", ""); {
	case serializer == "", isFlumeClass(serializer, "ElasticSearchLogStashEventSerializer"):
		s.Set("format", "logstash")
	case isFlumeClass(serializer, "ElasticSearchDynamicSerializer"):
		s.Set("format", "dynamic")
	default:
		s.needClass("serializer", shapeInWasm)
	}
	s.warnUnsupported("indexType", "Elasticsearch no longer has mapping types")
	s.warnUnsupported("ttl", "Elasticsearch no longer expires documents; give the index a lifecycle policy")
	s.ignoreTuning("batchSize", "clusterName")
}

func hbaseSink(s *scope) {
	quorum := commas(s.text("zookeeperQuorum", ""))
	s.Set("zookeeper", quorum)
	if quorum == nil {
		s.Set("zookeeper", []string{"localhost"})
		s.warn("table", "Sluice does not read hbase-site.xml, and looks for ZooKeeper on localhost; set zookeeperQuorum")
	}
	s.copyKey("znodeParent", "znode_parent")
	s.Set("table", s.required("table"))
	s.Set("column_family", s.required("columnFamily"))
	switch serializer := s.text("serializer", ""); {
	case serializer == "", isFlumeClass(serializer, "SimpleHBase2EventSerializer", "SimpleHbaseEventSerializer", "SimpleAsyncHbaseEventSerializer"):
		s.Set("columns", []string{s.text("serializer.payloadColumn", "pCol")})
		s.Set("row_prefix", literal(s.text("serializer.rowPrefix", "default")))
		s.warnUnsupported("serializer.suffix", "the event's id ends each row key, so that a redelivery adds no row")
		s.warnUnsupported("serializer.incrementColumn", "there is no counter row")
		s.warnUnsupported("serializer.incrementRow", "there is no counter row")
	case isFlumeClass(serializer, "RegexHBase2EventSerializer", "RegexHbaseEventSerializer"):
		s.hbaseRegex()
	default:
		s.needClass("serializer", "use the regex serializer, or import the file and set mapping = \"json\", and "+shapeInWasm)
	}
	s.markUsed("kerberosKeytab")
	if s.text("kerberosPrincipal", "") != "" {
		s.needJava("kerberosPrincipal", "Sluice has no Kerberos for HBase", "send the events on to a Flume agent with the avro sink")
	}
	s.ignoreTuning("batchSize", "coalesceIncrements", "enableWal", "timeout")
}

func (s *scope) hbaseRegex() {
	pattern := s.regex("serializer.regex", s.text("serializer.regex", "(.*)"), javaregex.OneLine).Text
	if s.boolean("serializer.regexIgnoreCase", false) {
		pattern = "(?i)" + pattern
	}
	columns := strings.Split(s.text("serializer.colNames", "payload"), ",")
	s.Set("mapping", "regex")
	s.Set("regex", pattern)
	s.Set("columns", columns)
	if s.boolean("serializer.depositHeaders", false) {
		s.Set("headers", []string{"*"})
	}
	if at := s.integer("serializer.rowKeyIndex", -1); at >= len(columns) {
		s.leaveOut("serializer.rowKeyIndex", "serializer.rowKeyIndex is past the end of serializer.colNames")
	} else if at >= 0 {
		s.Set("row_key_column", cmp.Or(columns[at], "ROW_KEY"))
	}
	if !isUTF8(s.text("serializer.charset", "UTF-8")) {
		s.warnUnsupported("serializer.charset", "cells hold the body's own bytes")
	}
}
