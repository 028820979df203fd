package translate

import (
	"time"
)

func avroSource(s *scope) {
	s.Set("listen", s.address(s.required("bind")))
	s.answerOnCommit()
	s.avroCompression(s.serverTLS("ssl"))
	s.ignoreTuning("threads")
	s.markUsed("ipFilterRules")
	if s.boolean("ipFilter", false) {
		s.needJava("ipFilter", "Sluice has no ipFilter", "move the rules to a firewall and remove the key, or import the file and use tls.client_ca_file")
	}
}

func avroSink(s *scope) {
	s.rpcSink()
	s.avroCompression(s.clientTLS())
	s.ignoreTuning("compression-level", "maxIoWorkers")
}

func (s *scope) avroCompression(tls bool) {
	switch deflate := s.choice("compression-type", "none", "deflate") == "deflate"; {
	case deflate && tls:
		s.Set("compression", "deflate_outside_tls")
		s.note("compression-type", `TLS and deflate are layered as in Flume 1.10 and later; for a peer of 1.9, import the file and set compression = "deflate"`)
	case deflate:
		s.Set("compression", "deflate")
	}
}

func thriftSource(s *scope) {
	s.Set("listen", s.address(s.required("bind")))
	s.answerOnCommit()
	s.serverTLS("ssl")
	s.thrift()
	s.ignoreTuning("threads", "agent-principal", "agent-keytab")
}

func thriftSink(s *scope) {
	s.rpcSink()
	s.clientTLS()
	s.thrift()
	s.ignoreTuning("client-principal", "client-keytab", "server-principal", "maxConnections")
}

func (s *scope) thrift() {
	s.Set("protocol", s.choice("protocol", "compact", "binary"))
	if s.boolean("kerberos", false) {
		s.needJava("kerberos", "Sluice has no Kerberos for Thrift", "import the file, and use TLS with client certificates")
	}
}

func (s *scope) rpcSink() {
	s.Set("address", s.address(s.required("hostname")))
	s.Set("call_size", max(s.integer("batch-size", 100), 1))
	s.timeout("request-timeout")
	s.ignoreTuning("connect-timeout")
	s.warnUnsupported("reset-connection-interval", "a connection is kept until it fails; to spread the load, use a load_balance group")
}

// timeout carries over a limit in milliseconds that is longer than Sluice's. A shorter one was meant for Flume's
// smaller batches.
func (s *scope) timeout(key string) {
	if limit := s.duration(key, 0, time.Millisecond); limit > time.Minute {
		s.Set("timeout", limit)
	} else {
		s.ignoreTuning(key)
	}
}
