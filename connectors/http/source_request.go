package http

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/listen"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// uploadGrace is how long a request that is still arriving at a stop has to finish.
	uploadGrace   = 2 * time.Second
	answerTimeout = 5 * time.Second
)

// refusal is an answer other than 200.
type refusal struct {
	status int
	why    string
}

func (r *refusal) Error() string { return r.why }

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// answer stores a request and tells its sender the outcome. stop ends when the agent is stopping.
func (s *source) answer(stop context.Context, in pipeline.Intake, w http.ResponseWriter, r *http.Request) {
	// Setting a deadline fails only on a closed connection, and then so does the read or write.
	control := http.NewResponseController(w)
	uploaded := context.AfterFunc(stop, func() { _ = control.SetReadDeadline(time.Now().Add(uploadGrace)) })
	defer uploaded()
	held := s.budget.NewAllowance(func() { _ = control.SetReadDeadline(time.Now()) })
	defer held.Release()
	b, refused := s.receive(w, r, held)
	if refused == nil {
		uploaded()
		// The request's context ends when its sender half-closes, which is no reason to stop waiting for the outcome.
		waiting, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), s.RequestTimeout)
		defer cancel()
		refused = submit(waiting, in, b)
	}
	held.Release()

	_ = control.SetWriteDeadline(time.Now().Add(answerTimeout))
	if refused == nil {
		return
	}
	s.env.Metrics.Counter("refused_requests").Add(1)
	s.env.Log.Warn("a request was refused", "status", refused.status, "peer", r.RemoteAddr) // the cause may quote it
	switch refused.status {
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusMethodNotAllowed:
		w.Header().Set("Allow", "POST, PUT")
	case http.StatusUnauthorized:
		s.challenge(w.Header())
	}
	if b != nil {
		http.Error(w, refused.why, refused.status)
		return
	}
	s.env.Metrics.Counter("bad_requests").Add(1)

	// The body may still be arriving. Answer now, and discard the rest until the read deadline: a sender that reads
	// only once it has written would otherwise see a broken connection instead of the answer.
	w.Header().Set("Connection", "close")
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Length", strconv.Itoa(len(refused.why)+1))
	_ = control.EnableFullDuplex() // HTTP/1 always can
	w.WriteHeader(refused.status)
	fmt.Fprintln(w, refused.why)
	if control.Flush() == nil {
		_, _ = io.Copy(io.Discard, r.Body)
	}
}

// receive returns a request's events, or why it is refused.
func (s *source) receive(w http.ResponseWriter, r *http.Request, held *listen.Allowance) (*pipeline.Batch, *refusal) {
	switch {
	case !s.authorized(r):
		return nil, refuse(http.StatusUnauthorized, "the credentials are missing or wrong")
	case r.Method == http.MethodGet && r.ContentLength != 0: // as in Flume
	case r.Method != http.MethodPost && r.Method != http.MethodPut:
		return nil, refuse(http.StatusMethodNotAllowed, "send events with POST")
	}
	b := pipeline.NewBatch()
	text, err := s.text(w, r, held, b)
	if err == nil {
		d := &decoder{batch: b, maxEventSize: s.MaxEventSize, charge: text.charge}
		switch s.Format {
		case "json":
			err = d.json(text)
		case "ndjson":
			err = d.ndjson(text)
		case "lines":
			err = d.lines(text)
		default:
			err = d.blob(text, r.URL.RawQuery, r.Header.Get("Content-Type"))
		}
	}
	if err == nil && !held.Keep() {
		err = errNoMemory
	}
	if err == nil {
		return b, nil
	}
	// b is left to the collector: in the pool, each of a crowd of refused requests would keep a large buffer alive.
	if refused, ok := errors.AsType[*refusal](err); ok {
		return nil, refused
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, refuse(http.StatusRequestEntityTooLarge,
			"the request, decompressed, is larger than the source's max_request_size of %d bytes; send smaller ones", s.MaxRequestSize)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, refuse(http.StatusRequestTimeout, "the request did not arrive in time; send it again")
	}
	return nil, refuse(http.StatusBadRequest, "%v", err)
}

// submit stores a request's events, or returns why none of them is stored. If ctx ends or the agent stops while they
// are queued, they may still arrive: no answer would be true, so it ends the connection without one.
func submit(ctx context.Context, in pipeline.Intake, b *pipeline.Batch) *refusal {
	if b.Len() == 0 {
		b.Release()
		return nil
	}
	switch err := in.Submit(ctx, b); {
	case err == nil:
		return nil
	case errors.Is(err, pipeline.ErrTooLarge):
		return refuse(http.StatusRequestEntityTooLarge, "%v", err)
	case errors.Is(err, pipeline.ErrFull):
		return refuse(http.StatusServiceUnavailable, "%v", err)
	default:
		panic(http.ErrAbortHandler)
	}
}

func (s *source) authorized(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if s.Token != nil && strings.EqualFold(scheme, "Bearer") {
		return same(strings.TrimSpace(token), string(*s.Token)) == 1
	}
	if username, password, ok := r.BasicAuth(); ok && s.Username != "" {
		return same(username, s.Username)&same(password, string(*s.Password)) == 1
	}
	return s.Token == nil && s.Username == ""
}

// same returns 1 for equal strings. Comparing their hashes keeps even the length out of the time that it takes.
func same(a, b string) int {
	x := sha256.Sum256([]byte(a))
	y := sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:])
}

func (s *source) challenge(header http.Header) {
	if s.Token != nil {
		header.Add("WWW-Authenticate", `Bearer realm="sluice"`)
	}
	if s.Username != "" {
		header.Add("WWW-Authenticate", `Basic realm="sluice"`)
	}
}
