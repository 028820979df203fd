// Package http receives events from HTTP senders, and posts events to HTTP servers.
package http

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/listen"
	"github.com/sluice-stream/sluice/pipeline"
)

//go:embed source.toml
var sourceSample string

// Source is the source of type "http".
var Source = pipeline.DefineSource[source]("http", sourceSample)

const (
	maxHeaderBytes = 32 << 10
	headerTimeout  = 10 * time.Second
)

type source struct {
	listen.Requests
	Format         string           `toml:"format" default:"json" enum:"json,ndjson,lines,blob"`
	Token          *pipeline.Secret `toml:"token"`
	Username       string           `toml:"username"`
	Password       *pipeline.Secret `toml:"password"`
	MaxEventSize   pipeline.Bytes   `toml:"max_event_size" default:"8MiB" min:"1B" max:"128MiB"`
	MaxRequestSize pipeline.Bytes   `toml:"max_request_size" default:"16MiB" min:"1B" max:"256MiB"`
	MaxBuffered    pipeline.Bytes   `toml:"max_buffered" default:"64MiB" min:"1B"`
	RequestTimeout time.Duration    `toml:"request_timeout" default:"60s" min:"1ms"`

	env    pipeline.Env
	budget *listen.Budget
}

func (s *source) Check(env pipeline.Env) error {
	mistakes := []error{s.Config.Check(env)}
	if s.Token != nil && *s.Token == "" {
		mistakes = append(mistakes, pipeline.KeyErrorf("token", "it is empty; to let anyone send, remove the key"))
	}
	if s.Username != "" && (s.Password == nil || *s.Password == "") {
		mistakes = append(mistakes, pipeline.KeyErrorf("username", "basic auth needs a password too"))
	}
	if s.Username == "" && s.Password != nil {
		mistakes = append(mistakes, pipeline.KeyErrorf("password", "basic auth needs a username too"))
	}
	return errors.Join(mistakes...)
}

func (s *source) Open(_ context.Context, env pipeline.Env) error {
	s.env = env
	s.budget = listen.NewBudget(int64(s.MaxBuffered))
	return nil
}

func (s *source) Traits() pipeline.SourceTraits {
	return pipeline.SourceTraits{Recovery: pipeline.Resent, Socket: listen.SocketName("tcp", s.Listen)}
}

// Run serves HTTP/1 only, so that the limit on connections is also one on requests.
func (s *source) Run(ctx context.Context, in pipeline.Intake) error {
	if s.env.Drain {
		return nil
	}
	listener, err := s.Listener(ctx, s.env)
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.answer(ctx, in, w, r) }),
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: min(headerTimeout, s.RequestTimeout),
		ReadTimeout:       s.RequestTimeout,
		IdleTimeout:       s.IdleTimeout,
		ErrorLog:          slog.NewLogLogger(s.env.Log.Handler(), slog.LevelWarn),
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(listener) }()
	select {
	case err = <-ended:
		err = fmt.Errorf("serve: %w", err)
	case <-ctx.Done():
		defer func() { <-ended }()
	}
	// This ends: each request's upload, commit and answer has a deadline.
	return errors.Join(err, server.Shutdown(context.WithoutCancel(ctx)))
}
