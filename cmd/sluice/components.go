package main

import (
	"github.com/sluice-stream/sluice/cmd/sluice/internal/web"
	"github.com/sluice-stream/sluice/connectors/avro"
	"github.com/sluice-stream/sluice/connectors/console"
	"github.com/sluice-stream/sluice/connectors/elasticsearch"
	"github.com/sluice-stream/sluice/connectors/exec"
	"github.com/sluice-stream/sluice/connectors/file"
	"github.com/sluice-stream/sluice/connectors/generate"
	"github.com/sluice-stream/sluice/connectors/hbase"
	"github.com/sluice-stream/sluice/connectors/hdfs"
	"github.com/sluice-stream/sluice/connectors/http"
	"github.com/sluice-stream/sluice/connectors/java"
	"github.com/sluice-stream/sluice/connectors/jms"
	"github.com/sluice-stream/sluice/connectors/kafka"
	"github.com/sluice-stream/sluice/connectors/logger"
	"github.com/sluice-stream/sluice/connectors/monitoring"
	"github.com/sluice-stream/sluice/connectors/netcat"
	"github.com/sluice-stream/sluice/connectors/null"
	"github.com/sluice-stream/sluice/connectors/spooldir"
	"github.com/sluice-stream/sluice/connectors/stdin"
	"github.com/sluice-stream/sluice/connectors/syslog"
	"github.com/sluice-stream/sluice/connectors/taildir"
	"github.com/sluice-stream/sluice/connectors/thrift"
	"github.com/sluice-stream/sluice/filters/builtin/csv"
	"github.com/sluice-stream/sluice/filters/builtin/date"
	"github.com/sluice-stream/sluice/filters/builtin/dedupe"
	"github.com/sluice-stream/sluice/filters/builtin/dissect"
	"github.com/sluice-stream/sluice/filters/builtin/edit"
	"github.com/sluice-stream/sluice/filters/builtin/geoip"
	"github.com/sluice-stream/sluice/filters/builtin/grok"
	"github.com/sluice-stream/sluice/filters/builtin/headers"
	"github.com/sluice-stream/sluice/filters/builtin/jsonextract"
	"github.com/sluice-stream/sluice/filters/builtin/jsonparse"
	"github.com/sluice-stream/sluice/filters/builtin/kv"
	"github.com/sluice-stream/sluice/filters/builtin/lookup"
	"github.com/sluice-stream/sluice/filters/builtin/match"
	"github.com/sluice-stream/sluice/filters/builtin/reduce"
	"github.com/sluice-stream/sluice/filters/builtin/sample"
	"github.com/sluice-stream/sluice/filters/builtin/throttle"
	"github.com/sluice-stream/sluice/filters/builtin/useragent"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/runtime"
)

// components are the types that a config may use, besides the agent's built-in channels and selectors.
var components = []pipeline.Definition{
	avro.Source,
	exec.Source,
	generate.Seq,
	generate.Stress,
	http.Source,
	java.Source,
	jms.Source,
	kafka.Source,
	netcat.Source,
	spooldir.Source,
	stdin.Source,
	syslog.Source,
	taildir.Source,
	thrift.Source,

	csv.Interceptor,
	date.Interceptor,
	dedupe.Interceptor,
	dissect.Interceptor,
	edit.Interceptor,
	geoip.Interceptor,
	grok.Interceptor,
	headers.Host,
	headers.Remove,
	headers.Static,
	headers.Timestamp,
	headers.UUID,
	java.Interceptor,
	java.Selector,
	jsonextract.Interceptor,
	jsonparse.Interceptor,
	kv.Interceptor,
	lookup.Interceptor,
	match.Extractor,
	match.Filter,
	match.Replace,
	reduce.Interceptor,
	sample.Interceptor,
	throttle.Interceptor,
	useragent.Interceptor,
	runtime.Interceptor,
	runtime.Selector,
	runtime.ScriptInterceptor,
	runtime.ScriptSelector,

	kafka.Channel,

	avro.Sink,
	console.Sink,
	elasticsearch.Sink,
	file.Sink,
	hbase.Sink,
	hdfs.Sink,
	http.Sink,
	java.Sink,
	kafka.Sink,
	logger.Sink,
	null.Sink,
	thrift.Sink,
}

// reporters publish what [monitoring] asks for.
var reporters = []func() agent.Reporter{
	monitoring.HTTP(web.Page),
	monitoring.Ganglia,
}
