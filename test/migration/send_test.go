//go:build integration

package migration

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

type sender = func(a *agent, addr string) []string

type headers = map[string]string

type event struct {
	Headers headers `json:"headers"`
	Body    string  `json:"body"`
}

// request is one to an HTTP source.
type request struct{ method, target, contentType, body string }

func (a *agent) dial(addr string) (conn net.Conn) {
	a.Until(a.name+" listens on "+addr, func() bool {
		conn, _ = net.Dial("tcp", addr) // nil until it listens
		return conn != nil
	})
	must(a.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return conn
}

// requests sends each, and returns the statuses.
func requests(all ...request) sender {
	return func(a *agent, addr string) (replies []string) {
		must(a.t, a.dial(addr).Close())
		for _, r := range all {
			req, err := http.NewRequestWithContext(a.t.Context(), r.method, "http://"+addr+r.target, strings.NewReader(r.body))
			must(a.t, err)
			req.Header.Set("Content-Type", r.contentType)
			req.Close = true
			reply, err := http.DefaultClient.Do(req)
			must(a.t, err)
			must(a.t, reply.Body.Close())
			replies = append(replies, fmt.Sprint("status ", reply.StatusCode))
		}
		return replies
	}
}

// post sends events in one request.
func post(events ...event) sender {
	for i := range events {
		if events[i].Headers == nil {
			events[i].Headers = headers{}
		}
	}
	body, _ := json.Marshal(events) // they are only strings
	return requests(request{"POST", "/", "application/json", string(body)})
}

func postBodies(bodies ...string) sender {
	var events []event
	for _, body := range bodies {
		events = append(events, event{Body: body})
	}
	return post(events...)
}

// stream sends text on one connection, and returns all that comes back.
func stream(text string) sender {
	return func(a *agent, addr string) []string {
		conn := a.dial(addr)
		defer conn.Close()
		_, err := io.WriteString(conn, text)
		must(a.t, errors.Join(err, conn.(*net.TCPConn).CloseWrite()))
		reply, _ := io.ReadAll(conn) // a source that hangs up may reset the connection
		return []string{fmt.Sprintf("reply %q", reply)}
	}
}

// datagrams sends each until it is not refused. On loopback a refusal is there as soon as the write returns.
func datagrams(all ...string) sender {
	return func(a *agent, addr string) []string {
		conn, err := net.Dial("udp", addr)
		must(a.t, err)
		defer conn.Close()
		for _, text := range all {
			a.Until(a.name+" listens on "+addr, func() bool {
				_, err := io.WriteString(conn, text)
				if err == nil {
					must(a.t, conn.SetReadDeadline(time.Now().Add(100*time.Millisecond)))
					_, err = conn.Read(make([]byte, 1))
				}
				return errors.Is(err, os.ErrDeadlineExceeded)
			})
		}
		return nil
	}
}
