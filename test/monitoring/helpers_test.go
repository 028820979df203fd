//go:build integration

package monitoring

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestMain(m *testing.M) { binary.Main(m) }

// addressOf waits until a component of the agent listens.
func addressOf(p *binary.Process, name string) string {
	listening := regexp.MustCompile(`listening \w+=` + name + ` .*address=(\S+)`)
	p.Until(name+" listens", func() bool { return listening.MatchString(p.Stderr()) })
	return listening.FindStringSubmatch(p.Stderr())[1]
}

// request fails the test unless the answer has this code.
func request(t *testing.T, method, target, body string, code int) string {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, "http://"+target, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	r.Close = true
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != code {
		t.Fatalf("%s %s: %s, want %d: %v\n%s", method, target, response.Status, code, err, answer)
	}
	return string(answer)
}

// settle waits until nothing differs, and otherwise fails the test with what still does.
func settle(t *testing.T, differences func() []string) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for left := differences(); len(left) > 0; left = differences() {
		if time.Now().After(deadline) {
			t.Fatal(strings.Join(left, "\n"))
		}
		time.Sleep(100 * time.Millisecond)
	}
}
