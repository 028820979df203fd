package http

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/listen/listentest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// upload starts a request of some length, and returns once the source is reading its body.
func upload(t *testing.T, a *listentest.Agent, length int) net.Conn {
	t.Helper()
	conn := a.Dial(fmt.Sprintf("POST / HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", length))
	if got := answerOn(t, conn); got.status != 100 {
		t.Fatalf("got %+v", got)
	}
	return conn
}

func answerOn(t *testing.T, conn net.Conn) answer {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return answerOf(response)
}

func TestSourceStoresNothingOfARequestThatDoesNotFitYet(t *testing.T) {
	t.Parallel()
	a := listentest.Start(t, Source, "format = 'lines'\nack = 'committed'", "capacity = 1000")
	resume := a.Stall()
	first := strings.Repeat("first\n", 600)
	second := strings.Repeat("second\n", 1000)
	if got := postTo(t, a, "", first); got.status != 200 {
		t.Fatalf("got %+v", got)
	}
	if got := postTo(t, a, "", second); got.status != 503 || got.header.Get("Retry-After") != "1" {
		t.Fatalf("with room for 400: %+v", got)
	}
	resume()
	agenttest.Eventually(t, "a retry succeeds", func() bool { return postTo(t, a, "", second).status == 200 })
	if err := a.Stop(); err != nil || !slices.Equal(agenttest.Bodies(a.Received("out")), strings.Fields(first+second)) {
		t.Errorf("got %d events: %v", len(a.Received("out")), err)
	}
}

func TestSourceChargesOnlyForBytesThatHaveArrived(t *testing.T) {
	a := listentest.Start(t, Source, "format = 'lines'\nmax_buffered = '10KiB'\nack = 'delivered'", "")
	large := strings.Repeat("x", 20<<10)
	promised := upload(t, a, 10<<20)
	defer promised.Close()
	if got := postTo(t, a, "", large); got.status != 200 {
		t.Fatalf("beside a request that has sent nothing: %+v", got)
	}

	resume := a.Stall()
	waiting := upload(t, a, len(large))
	a.Write(waiting, large)
	agenttest.Eventually(t, "the request is held", func() bool { return a.Component("in").In == 2 })
	if got := postTo(t, a, "", "small"); got.status != 503 || !strings.Contains(got.text, "max_buffered") {
		t.Errorf("beside a large request: %+v", got)
	}
	resume()
	held := answerOn(t, waiting)
	next := postTo(t, a, "", "small")
	if held.status != 200 || next.status != 200 {
		t.Errorf("afterwards: %+v and %+v", held, next)
	}
}

func TestSourceTakesMemoryBackFromAStalledRequest(t *testing.T) {
	t.Parallel()
	a := listentest.Start(t, Source, "format = 'lines'\nmax_buffered = '10KiB'\nrequest_timeout = '1h'", "")
	stalled := upload(t, a, 16<<20)
	a.Write(stalled, strings.Repeat("x", 16<<20-1)) // more than the kernels hold, so the source has begun on it
	agenttest.Eventually(t, "another request is taken", func() bool { return postTo(t, a, "", "small").status == 200 })
	if got := answerOn(t, stalled); got.status != 408 && got.status != 503 {
		t.Errorf("the stalled request: %+v", got)
	}
}

func TestSourceRefusesWithoutWaitingForTheBody(t *testing.T) {
	a := listentest.Start(t, Source, "request_timeout = '1h'", "")
	for request, status := range map[string]int{
		"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9000000000000\r\n\r\n": 413,
		"DELETE / HTTP/1.1\r\nHost: a\r\nContent-Length: 10\r\n\r\n":          405,
		"GET / HTTP/1.1\r\nHost: a\r\n\r\n":                                   405,
	} {
		if got := answerOn(t, a.Dial(request)); got.status != status {
			t.Errorf("%q: %+v", request, got)
		}
	}
}

func TestSourceRefusalReachesASenderThatWritesEverythingFirst(t *testing.T) {
	a := listentest.Start(t, Source, "", "")
	conn := a.Dial("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 20000000\r\n\r\n", strings.Repeat(" ", 20_000_000))
	if got := answerOn(t, conn); got.status != 413 || !strings.Contains(got.text, "max_request_size") {
		t.Errorf("got %+v", got)
	}
}

func TestSourceTimesOutASlowSender(t *testing.T) {
	t.Parallel()
	a := listentest.Start(t, Source, "request_timeout = '2s'", "")
	conn := a.Dial("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 100\r\n\r\n[{}, ")
	if got := answerOn(t, conn); got.status != 408 || a.Component("in").In != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestSourceAnswersRequestsInFlightAtAStop(t *testing.T) {
	t.Parallel()
	a := listentest.Start(t, Source, "format = 'lines'\nack = 'delivered'\nrequest_timeout = '1h'", "")
	resume := a.Stall()
	waiting := upload(t, a, 1)
	stuck := upload(t, a, 1)
	a.Write(waiting, "a")
	agenttest.Eventually(t, "the request is held", func() bool { return a.Component("in").In == 1 })
	stopped := make(chan error, 1)
	go func() { stopped <- a.Stop() }()
	if got := answerOn(t, stuck); got.status != 408 {
		t.Errorf("the upload that never ends: %+v", got)
	}
	resume()
	got := answerOn(t, waiting)
	err := <-stopped
	if got.status != 200 || err != nil || len(a.Received("out")) != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestARequestWhoseOutcomeIsUnknownInTimeGetsNoAnswer(t *testing.T) {
	a := listentest.Start(t, Source, "format = 'lines'\nrequest_timeout = '1s'", "")
	resume := a.Stall()
	conn := upload(t, a, 1)
	a.Write(conn, "a")
	if answer, _ := io.ReadAll(conn); len(answer) > 0 {
		t.Errorf("the answer is %q", answer)
	}
	resume()
	a.Await("out", 1)
}
