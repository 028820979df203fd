package elasticsearch

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// change is one item of a bulk request.
type change struct {
	Index    string `json:"_index"`
	ID       string `json:"_id"`
	action   string
	document map[string]json.RawMessage
}

// parseBulk reads a request line by line, as the server does.
func parseBulk(body []byte) (changes []change, err error) {
	for len(body) > 0 {
		var line []byte
		var actions map[string]change
		line, body, _ = bytes.Cut(body, []byte("\n"))
		if err := json.Unmarshal(line, &actions); err != nil || len(actions) != 1 {
			return nil, errors.New("bad action line")
		}
		for name, c := range actions {
			c.action = name
			if name != "delete" {
				var ended bool
				if line, body, ended = bytes.Cut(body, []byte("\n")); !ended || json.Unmarshal(line, &c.document) != nil || c.document == nil {
					return nil, errors.New("bad document line")
				}
			}
			changes = append(changes, c)
		}
	}
	return changes, nil
}

const (
	accepted   = `{"_index":"logs","_id":"0123456789abcdef0123456789abcdef","status":201}`
	overloaded = `{"status":429,"error":{"type":"es_rejected_execution_exception","reason":"queue is full"}}`
)

// fake is a server for the faults that a real one cannot be made to show.
type fake struct {
	*httptest.Server
	requests atomic.Int64
}

func serve(t testing.TB, handler http.HandlerFunc) *fake {
	f := new(fake)
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.requests.Add(1)
		handler(w, r)
	}))
	t.Cleanup(f.Close)
	return f
}

// answering gives each item of a bulk request the result that answer returns.
func answering(t testing.TB, answer func(change) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		changes, err := readBulk(r)
		if err != nil {
			t.Error(err)
		}
		var items []string
		for _, c := range changes {
			items = append(items, fmt.Sprintf(`{%q:%s}`, c.action, answer(c)))
		}
		fmt.Fprintf(w, `{"items":[%s]}`, strings.Join(items, ","))
	}
}

func accepting(t testing.TB) http.HandlerFunc {
	return answering(t, func(change) string { return accepted })
}

func readBulk(r *http.Request) (_ []change, err error) {
	reader := r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		if reader, err = gzip.NewReader(reader); err != nil {
			return nil, err
		}
	}
	body, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	return parseBulk(body)
}

// routing sends each request to the handler for its API, such as "_bulk".
func routing(handlers map[string]http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, rest, _ := strings.Cut(r.URL.Path, "/_")
		name, _, _ := strings.Cut(rest, "/")
		handlers["_"+name](w, r)
	}
}
