//go:build integration

package faults

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	sluice "github.com/sluice-stream/sluice/test/internal/binary"
)

func TestASenderThatHalfClosesIsToldWhatWasStored(t *testing.T) {
	t.Parallel()
	a := startListening(t, "http", `format = "lines"`)
	var accepted []string
	for request := range 50 {
		bodies := paddedBodies(fmt.Sprint("request ", request), 500)
		conn := a.dial(httpRequest(strings.Join(bodies, "\n")))
		_ = conn.(*net.TCPConn).CloseWrite() // if this fails, so does the read
		if status, _ := a.answerOn(conn); status == 200 {
			accepted = append(accepted, bodies...)
		} else {
			t.Errorf("request %d got %d", request, status)
		}
	}
	a.stopAndWant(accepted)
}

func TestAPostedObjectWithNoBodyIsRefusedWithTheRightFormat(t *testing.T) {
	t.Parallel()
	a := startListening(t, "http", "")
	status, text := a.post(`[{"message":"x"}]`)
	a.Stop()
	if status != 400 || !strings.Contains(text, `format = "ndjson"`) || a.Stdout() != "" {
		t.Errorf("the answer is %d %q, and the sink got %q", status, text, a.Stdout())
	}
}

func TestOneBadPostedEventCostsOnlyItself(t *testing.T) {
	t.Parallel()
	a := startListening(t, "http", "")
	if status, text := a.post(`[{"body":"one"}, {"body":"half \ud83d"}, {"body":{}}, {"body":"two"}]`); status != 200 {
		t.Errorf("the answer is %d %q", status, text)
	}
	a.stopAndWant([]string{"one", "half \ufffd", "two"})
}

func TestAnAvroEventWithTooManyHeadersCostsOnlyItself(t *testing.T) {
	t.Parallel()
	a := startListening(t, "avro", "")
	headers := string(binary.AppendVarint(nil, pipeline.MaxHeaders+1))
	for i := range pipeline.MaxHeaders + 1 {
		headers += avroText(fmt.Sprint(i)) + avroText("v")
	}
	event := func(headers, body string) string { return headers + "\x00" + avroText(body) }
	conn := a.dial(avroCall(true, event("", "one"), event(headers, "crowded"), event("", "two")))
	if answer, err := readFrame(conn, 12); err != nil || !strings.HasSuffix(answer, "\x00\x00\x00") {
		t.Errorf("the call was not accepted: %v", err)
	}
	a.stopAndWant([]string{"one", "two"})
}

func TestAJMSMessageThatIsTooLargeStaysWithItsBroker(t *testing.T) {
	t.Parallel()
	broker, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer broker.Close()
	p := sluice.In(t, map[string]string{"agent.toml": fmt.Sprintf(`
		sources.in = { type = "jms", channels = "c", brokers = [%q], queue = "q", max_event_size = "5B" }
		channels.c.type = "memory"
		sinks.out = { type = "console", channel = "c" }`, broker.Addr())}).Start(t, "run", "agent.toml")
	_ = broker.(*net.TCPListener).SetDeadline(time.Now().Add(3 * time.Minute))
	conn, err := broker.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(3 * time.Minute))

	frames := bufio.NewReader(conn)
	for _, step := range []struct{ want, reply string }{
		{"CONNECT\n", "CONNECTED\nversion:1.2\n\n\x00"},
		{"SUBSCRIBE\n", "MESSAGE\nmessage-id:1\nack:large\n\ntoo large\x00" + "MESSAGE\nmessage-id:2\nack:small\n\nsmall\x00"},
		{"ACK\nid:small\n", ""},
	} {
		if got, err := frames.ReadString(0); !strings.Contains(got, step.want) {
			t.Fatalf("the broker got %q (%v), want %q", got, err, step.want)
		}
		fmt.Fprint(conn, step.reply)
	}
	p.Until("the next message is printed", func() bool { return p.Stdout() == "small\n" })
}
