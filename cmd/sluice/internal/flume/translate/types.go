package translate

var sourceTypes = []kind{
	{alias: "avro", class: "source.AvroSource", translate: avroSource},
	{alias: "exec", class: "source.ExecSource", translate: execSource},
	{alias: "http", class: "source.http.HTTPSource", translate: httpSource},
	{alias: "jms", class: "source.jms.JMSSource", translate: jmsSource},
	{alias: "kafka", class: "source.kafka.KafkaSource", translate: kafkaSource},
	{alias: "multiport_syslogtcp", class: "source.MultiportSyslogTCPSource", sluice: "syslog", translate: multiportSyslog},
	{alias: "netcat", class: "source.NetcatSource", translate: netcatSource},
	{alias: "netcatudp", class: "source.NetcatUdpSource", sluice: "netcat", translate: netcatUDP},
	{alias: "seq", class: "source.SequenceGeneratorSource", translate: seqSource},
	{alias: "spooldir", class: "source.SpoolDirectorySource", translate: spooldirSource},
	{alias: "stress", class: "source.StressSource", translate: stressSource},
	{alias: "syslogtcp", class: "source.SyslogTcpSource", sluice: "syslog", translate: syslogTCP},
	{alias: "syslogudp", class: "source.SyslogUDPSource", sluice: "syslog", translate: syslogUDP},
	{alias: "taildir", class: "source.taildir.TaildirSource", translate: taildirSource},
	{alias: "thrift", class: "source.ThriftSource", translate: thriftSource},
	{class: "source.scribe.ScribeSource", instead: "have the senders use the thrift or http source"},
	{class: "source.avroLegacy.AvroLegacySource", instead: "have the senders use the avro source"},
	{class: "source.thriftLegacy.ThriftLegacySource", instead: "have the senders use the thrift source"},
	{class: "source.twitter.TwitterSource", instead: "run a client of that service in an exec source"},
}

var channelTypes = []kind{
	{alias: "file", class: "channel.file.FileChannel", translate: fileChannel},
	{alias: "kafka", class: "channel.kafka.KafkaChannel", translate: kafkaChannel},
	{alias: "memory", class: "channel.MemoryChannel", translate: memoryChannel},
	{alias: "spillablememory", class: "channel.SpillableMemoryChannel", sluice: "spillable", translate: spillableChannel},
	{alias: "jdbc", class: "channel.jdbc.JdbcChannel", instead: "drain it with Flume, then use the file channel"},
}

var sinkTypes = []kind{
	{alias: "asynchbase", class: "sink.hbase.AsyncHBaseSink", sluice: "hbase", translate: hbaseSink},
	{alias: "avro", class: "sink.AvroSink", translate: avroSink},
	{alias: "elasticsearch", class: "sink.elasticsearch.ElasticSearchSink", translate: elasticsearchSink},
	{alias: "file_roll", class: "sink.RollingFileSink", sluice: "file", translate: fileRollSink},
	{alias: "hbase", class: "sink.hbase.HBaseSink", translate: hbaseSink},
	{alias: "hbase2", class: "sink.hbase2.HBase2Sink", sluice: "hbase", translate: hbaseSink},
	{alias: "hdfs", class: "sink.hdfs.HDFSEventSink", translate: hdfsSink},
	{alias: "http", class: "sink.http.HttpSink", translate: httpSink},
	{alias: "kafka", class: "sink.kafka.KafkaSink", translate: kafkaSink},
	{alias: "logger", class: "sink.LoggerSink", translate: loggerSink},
	{alias: "null", class: "sink.NullSink", translate: func(s *scope) { s.ignoreTuning("batchSize", "logEveryNEvents") }},
	{alias: "thrift", class: "sink.ThriftSink", translate: thriftSink},
	{alias: "hive", class: "sink.hive.HiveSink", instead: "write to an external table's directory with the hdfs sink"},
	{alias: "irc", class: "sink.irc.IRCSink", instead: "post to a chat's webhook with the http sink"},
	{alias: "morphline_solr", class: "sink.solr.morphline.MorphlineSolrSink", instead: "post to Solr with the http sink, or use elasticsearch"},
	{class: "sink.kite.DatasetSink", instead: "write Avro files with the hdfs sink"},
}

var interceptorTypes = []kind{
	{alias: "host", class: "interceptor.HostInterceptor$Builder", translate: hostInterceptor},
	{alias: "regex_extractor", class: "interceptor.RegexExtractorInterceptor$Builder", translate: regexExtractor},
	{alias: "regex_filter", class: "interceptor.RegexFilteringInterceptor$Builder", translate: regexFilter},
	{alias: "remove_header", class: "interceptor.RemoveHeaderInterceptor$Builder", translate: removeHeader},
	{alias: "search_replace", class: "interceptor.SearchAndReplaceInterceptor$Builder", translate: searchReplace},
	{alias: "static", class: "interceptor.StaticInterceptor$Builder", translate: staticInterceptor},
	{alias: "timestamp", class: "interceptor.TimestampInterceptor$Builder", translate: timestampInterceptor},
	{alias: "uuid", class: "sink.solr.morphline.UUIDInterceptor$Builder", translate: uuidInterceptor},
	{alias: "wasm", translate: wasmFilter},
}

var selectorTypes = []kind{
	{alias: "load_balancing", class: "channel.LoadBalancingChannelSelector", translate: loadBalancing},
	{alias: "multiplexing", class: "channel.MultiplexingChannelSelector", translate: multiplexing},
	{alias: "replicating", class: "channel.ReplicatingChannelSelector", translate: replicating},
	{alias: "wasm", translate: wasmFilter},
}
