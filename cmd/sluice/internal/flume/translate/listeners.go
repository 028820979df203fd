package translate

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/tomldoc"
)

const everyInterface = "0.0.0.0"

// address joins a host with the required property "port".
func (s *scope) address(host string) string {
	s.required("port")
	return net.JoinHostPort(strings.Trim(host, "[]"), strconv.Itoa(s.integer("port", 0)))
}

// answerOnCommit makes the source answer a sender once the channels have its events, as Flume does.
func (s *scope) answerOnCommit() { s.Set("ack", "committed") }

func netcatSource(s *scope) {
	s.Set("listen", s.address(s.required("bind")))
	s.Set("max_line_length", s.integer("max-line-length", 512))
	s.eventSize(4 * s.integer("max-line-length", 512))
	s.Set("keep", []string{"empty_lines", "cr", "bom"})
	if s.boolean("ack-every-event", true) {
		s.answerOnCommit()
	} else {
		s.Set("ack_every_event", false)
	}
	s.encoding("encoding")
}

func netcatUDP(s *scope) {
	s.Set("listen", s.address(s.text("bind", everyInterface)))
	s.Set("protocol", "udp")
	s.Set("keep", []string{"empty_lines", "cr", "bom"})
	s.copyKey("remoteAddress", "peer_header")
}

// eventSize raises Sluice's limit if Flume's is higher.
func (s *scope) eventSize(bytes int) {
	if bytes > 256<<10 {
		s.Set("max_event_size", tomldoc.Size(min(max(bytes, 1<<20), 128<<20)))
	}
}

func httpSource(s *scope) {
	s.Set("listen", s.address(s.text("bind", everyInterface)))
	s.answerOnCommit()
	switch handler := s.text("handler", "org.apache.flume.source.http.JSONHandler"); {
	case isType(handler, "", "source.http.JSONHandler"):
	case isType(handler, "", "sink.solr.morphline.BlobHandler"), isType(handler, "", "source.http.BLOBHandler"):
		limit := tomldoc.Size(min(s.integer("handler.maxBlobLength", 100_000_000), 128<<20))
		s.Set("format", "blob")
		s.Set("max_event_size", limit)
		s.Set("max_request_size", limit)
	default:
		s.needClass("handler", "use org.apache.flume.sink.solr.morphline.BlobHandler, and take each request apart in a Wasm interceptor; "+
			"see `sluice filter new`")
	}
	s.serverTLS(s.firstSet("ssl", "enableSSL"))
	for _, jetty := range []string{"QueuedThreadPool.", "HttpConfiguration.", "SslContextFactory.", "ServerConnector."} {
		for key := range s.table(jetty) {
			s.ignoreTuning(jetty + key)
		}
	}
}

func syslogTCP(s *scope) {
	s.Set("listen", s.address(s.text("host", everyInterface)))
	s.syslog()
	s.serverTLS("ssl")
}

func syslogUDP(s *scope) {
	s.Set("listen", s.address(s.text("host", everyInterface)))
	s.Set("protocol", "udp")
	s.syslog()
}

func (s *scope) syslog() {
	var fields []string
	for _, field := range s.words("keepFields") {
		switch field = strings.ToLower(field); field {
		case "true":
			fields = append(fields, "all")
		case "all", "priority", "version", "timestamp", "hostname":
			fields = append(fields, field)
		case "none", "false":
		default:
			s.warn("keepFields", "keepFields has %q, which is not a field", field)
		}
	}
	if fields != nil {
		s.Set("keep_fields", fields)
	}
	if zone := s.localZone(); zone != "local" {
		s.Set("time_zone", zone)
	}
	s.eventSize(s.integer("eventSize", 2500))
	s.copyKey("clientIPHeader", "peer_header")
	s.warnUnsupported("clientHostnameHeader", "senders' names are not looked up; use clientIPHeader")
	if len(s.table("format.")) > 0 {
		s.warn("format.regex", "format.* has no effect: a message in another format is kept whole, and marked as invalid")
	}
}

func multiportSyslog(s *scope) {
	s.Set("listen", "") // splitPorts fills it in
	for _, port := range strings.Fields(s.required("ports")) {
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			s.leaveOut("ports", "ports has %q, which is not a port%s", port, listHint(port))
		}
	}
	s.markUsed("host")
	s.markUsed("portHeader")
	s.syslog()
	s.Set("time_zone", "UTC")
	s.Set("priority_header", "Priority")
	s.Set("version_header", "Version")
	s.serverTLS("ssl")
	s.ignoreTuning("readBufferBytes", "readBufferSize", "numProcessors")
	for key, charset := range s.table("charset.") {
		if !isUTF8(charset) {
			s.warn("charset."+key, "charset.%s has no effect: a message's bytes pass as they are", key)
		}
	}
}

// splitPorts makes a source for each port of a multiport one. The first keeps the name.
func (c *component) splitPorts() {
	if c.Get("listen") != "" {
		return
	}
	model := c.Copy(c.name)
	header := c.text("portHeader", "")
	for i, port := range distinct(c.words("ports")) {
		s := c.scope
		if i > 0 {
			s = c.part(c.root, c.label)
			s.Table = model.Copy(c.name + "." + port)
		}
		s.Set("listen", net.JoinHostPort(c.text("host", everyInterface), port))
		if header != "" {
			mark := c.part(c.root, c.label, "interceptors", fmt.Sprintf("%s.port.%s", c.name, port))
			mark.Set("type", "static")
			mark.Set("headers", map[string]string{header: port})
			others, _ := model.Get("interceptors").([]string)
			s.Set("interceptors", slices.Concat(mark.Path[1:], others))
		}
	}
}
