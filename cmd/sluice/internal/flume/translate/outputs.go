package translate

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/tomldoc"
)

func fileRollSink(s *scope) {
	s.Set("path", literal(s.absolute(s.required("sink.directory"))))
	s.serializer("sink.serializer")
	s.Set("prefix", literal(s.text("sink.pathManager.prefix", "")))
	switch manager := s.text("sink.pathManager", "default"); {
	case isType(manager, "default", "formatter.output.DefaultPathManager$Builder"):
		s.Set("numbering", "series")
	case isType(manager, "rolltime", "formatter.output.RollTimePathManager$Builder"):
		s.Set("numbering", "dated")
		s.Set("time_zone", s.localZone())
	default:
		s.needClass("sink.pathManager", "use DEFAULT or ROLLTIME, or import the file and write escapes in path and prefix")
	}
	s.Set("suffix", "")
	if s.text("sink.pathManager.extension", "") != "" {
		s.Set("suffix", "."+s.text("sink.pathManager.extension", ""))
	}
	s.Set("in_use_suffix", "")
	s.Set("roll_size", tomldoc.Size(0))
	s.Set("roll_interval", s.duration("sink.rollInterval", 30, time.Second))
	s.Set("roll_idle", time.Duration(0))
	s.ignoreTuning("sink.batchSize")
}

// serializer reads how events become the bytes of a file.
func (s *scope) serializer(key string) {
	switch name := s.text(key, "text"); {
	case isType(name, "text", "serialization.BodyTextEventSerializer$Builder"):
		if s.boolean(key+".appendNewline", true) {
			s.Set("format", "text")
		} else {
			s.Set("format", "raw")
		}
	case isType(name, "header_and_text", "serialization.HeaderAndBodyTextEventSerializer$Builder"):
		s.Set("format", "headers_text")
		if !s.boolean(key+".appendNewline", true) {
			s.warnUnsupported(key+".appendNewline", "each event ends with a line feed")
		}
	case isType(name, "avro_event", "serialization.FlumeEventAvroEventSerializer$Builder"):
		s.Set("format", "avro")
		s.ignoreTuning(key + ".syncIntervalBytes")
		codec := s.text(key+".compressionCodec", "null")
		sluice, ok := map[string]string{"null": "none", "deflate": "deflate", "snappy": "snappy", "bzip2": "bzip2", "zstandard": "zstd"}[codec]
		s.Set("compression", sluice)
		if !ok {
			s.refuse(key+".compressionCodec", "the codec %q is not supported; use deflate, snappy, bzip2 or zstandard", codec)
		}
	default:
		s.needClass(key, "use text, header_and_text or avro_event, and shape the bodies in a Wasm interceptor; see `sluice filter new`")
	}
}

func loggerSink(s *scope) {
	s.Set("max_bytes", tomldoc.Size(max(s.integer("maxBytesToLog", 16), 1)))
}

func httpSink(s *scope) {
	s.required("endpoint")
	s.Set("url", s.secret("endpoint"))
	s.Set("format", "blob")
	s.Set("content_type", s.text("contentTypeHeader", "text/plain"))
	s.Set("headers", map[string]string{"Accept": s.text("acceptHeader", "text/plain")})
	s.timeout("requestTimeout")
	s.ignoreTuning("connectTimeout", "defaultBackoff", "defaultIncrementMetrics")
	for _, prefix := range []string{"backoff.", "incrementMetrics."} {
		for status := range s.table(prefix) {
			s.ignoreTuning(prefix + status)
		}
	}

	overrides := s.table("rollback.")
	fallback := s.boolean("defaultRollback", true)
	resends := func(status int) bool {
		for _, key := range []string{strconv.Itoa(status), strconv.Itoa(status/100) + "XX"} {
			if value, ok := overrides[key]; ok {
				return strings.EqualFold(value, "true")
			}
		}
		return fallback
	}
	if resends(http.StatusOK) {
		s.warn("endpoint", "Flume would send each event again after a 200, without end; Sluice takes any 2xx for success")
	}
	// What Flume would discard is dead-lettered, and so is what can never succeed.
	usual := []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}
	var rejected []int
	for status := http.StatusBadRequest; status < 600; status++ {
		known := http.StatusText(status) != "" || overrides[strconv.Itoa(status)] != ""
		if slices.Contains(usual, status) || known && !resends(status) {
			rejected = append(rejected, status)
		}
	}
	if len(rejected) > len(usual) {
		s.Set("reject_statuses", rejected)
	}
}
