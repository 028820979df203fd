package http

import (
	_ "embed"
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/sluice-stream/sluice/connectors/internal/bisect"
	"github.com/sluice-stream/sluice/connectors/internal/redact"
	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed sink.toml
var sinkSample string

// Sink is the sink of type "http".
var Sink = pipeline.DefineSink[sink]("http", sinkSample)

// sinkFormats holds, for each value of the key format, the format of one event and the usual type of a request.
var sinkFormats = map[string]struct{ record, contentType string }{
	"lines": {"text", "text/plain"},
	"json":  {"json", "application/json"},
	"blob":  {"raw", "application/octet-stream"},
}

type sink struct {
	URL            pipeline.Secret            `toml:"url,required"` // a webhook's path is often its key
	Format         string                     `toml:"format" default:"lines" enum:"lines,json,blob"`
	ContentType    string                     `toml:"content_type"`
	Compression    string                     `toml:"compression" default:"none" enum:"none,gzip"`
	Headers        map[string]pipeline.Secret `toml:"headers"`
	Token          pipeline.Secret            `toml:"token"`
	Username       string                     `toml:"username"`
	Password       pipeline.Secret            `toml:"password"`
	RejectStatuses []int                      `toml:"reject_statuses" default:"400,413,422" min:"400" max:"599"`
	MaxWait        time.Duration              `toml:"max_wait" default:"1m" min:"1ms"`
	TLS            *tlsconfig.Client          `toml:"tls"`

	target    *url.URL
	header    http.Header
	transport *http.Transport
	redactor  redact.Redactor
	doubtful  bisect.Streak
}

func (s *sink) Check(pipeline.Env) error {
	tls, err := s.TLS.Config()
	s.transport = http.DefaultTransport.(*http.Transport).Clone()
	s.transport.TLSClientConfig = tls
	// Pings end a silent connection that the sink has left behind, and find one that fell silent while idle.
	s.transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 30 * time.Second, WriteByteTimeout: time.Minute}
	err = errors.Join(err, s.checkURL(), s.checkHeaders())
	if err != nil {
		return err
	}
	secrets := slices.Collect(maps.Values(s.Headers))
	secrets = append(secrets, s.Password, pipeline.Secret(s.header.Get("Authorization")))
	s.redactor = redact.New(s.target, secrets...)
	return nil
}

func (s *sink) checkURL() (err error) {
	s.target, err = url.Parse(string(s.URL))
	switch {
	case err != nil || s.target.Host == "" || s.target.Scheme != "http" && s.target.Scheme != "https":
		return pipeline.KeyErrorf("url", `it is not a URL; write one like "https://host:8443/path"`)
	case s.target.User != nil:
		return pipeline.KeyErrorf("url", "it holds credentials; move them to username and password")
	case s.TLS != nil && s.target.Scheme != "https":
		return pipeline.KeyErrorf("tls", "url starts with http://; use https://, or remove tls")
	}
	return nil
}

func (s *sink) checkHeaders() error {
	var mistakes []error
	s.header = http.Header{}
	set := func(key, name, value string) {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			mistakes = append(mistakes, pipeline.KeyErrorf(key, "the header %q has a line break or another forbidden character", name))
		}
		s.header.Set(name, value)
	}
	if s.ContentType == "" {
		s.ContentType = sinkFormats[s.Format].contentType
	}
	set("content_type", "Content-Type", s.ContentType)
	if s.Compression == "gzip" {
		set("compression", "Content-Encoding", "gzip")
	}
	switch basic := s.Username != "" || s.Password != ""; {
	case basic && s.Token != "":
		mistakes = append(mistakes, pipeline.KeyErrorf("token", "give either a token, or a username and password"))
	case basic:
		set("username", "Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(s.Username+":"+string(s.Password))))
	case s.Token != "":
		set("token", "Authorization", "Bearer "+string(s.Token))
	}
	for name, value := range s.Headers {
		set("headers", name, string(value))
	}
	return errors.Join(mistakes...)
}

func (s *sink) Traits() pipeline.SinkTraits {
	if s.Format == "blob" { // a batch's requests share one timeout
		return pipeline.SinkTraits{Batch: pipeline.Size{Events: 100}}
	}
	return pipeline.SinkTraits{Batch: pipeline.Size{Events: 1000, Bytes: 1 << 20}}
}

func (s *sink) Close() error {
	s.transport.CloseIdleConnections()
	return nil
}
