// Package accesslog makes access-log lines for tests and benchmarks, together with what the example filters
// must turn them into.
package accesslog

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
)

// Request is one line. Its JSON is what the access-log filters write.
type Request struct {
	IP      string `json:"ip"`
	Time    string `json:"time"`
	Method  string `json:"method"`
	Path    string `json:"path"`
	Status  int    `json:"status"`
	Bytes   int    `json:"bytes"`
	Referer string `json:"referer"`
	Agent   string `json:"agent"`
}

var (
	paths    = []string{"/healthz", "/", "/basket", "/api/v2/items/%d", "/assets/main.%d.css", "/photos/%d.webp", "/find?q=%d"}
	statuses = []int{200, 200, 200, 200, 200, 200, 200, 200, 200, 200, 301, 304, 404, 503}
	agents   = []string{
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:133.0) Gecko/20100101 Firefox/133.0",
		"Mozilla/5.0 (Macintosh; Intel Mac OS X 14_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.1 Safari/605.1.15",
		"python-requests/2.32.3",
	}
)

// Nth returns the same request for the same n. Its referer holds n, so no two are alike.
func Nth(n int) Request {
	random := rand.New(rand.NewPCG(uint64(n), 7))
	path := paths[random.IntN(len(paths))]
	return Request{
		IP:      fmt.Sprintf("10.%d.%d.%d", random.IntN(256), random.IntN(256), random.IntN(256)),
		Time:    fmt.Sprintf("05/Jan/2026:%02d:%02d:%02d +0000", n/3600%24, n/60%60, n%60),
		Method:  []string{"GET", "GET", "GET", "POST"}[random.IntN(4)],
		Path:    strings.Replace(path, "%d", fmt.Sprint(random.IntN(1_000_000)), 1),
		Status:  statuses[random.IntN(len(statuses))],
		Bytes:   random.IntN(60_000),
		Referer: fmt.Sprintf("https://store.example/from/%d", n),
		Agent:   agents[random.IntN(len(agents))],
	}
}

// Line returns the request in the combined log format, with no line break.
func (r Request) Line() string {
	return fmt.Sprintf(`%s - - [%s] "%s %s HTTP/1.1" %d %d "%s" "%s"`, r.IP, r.Time, r.Method, r.Path, r.Status, r.Bytes, r.Referer, r.Agent)
}

// JSON returns the request as the filters write it.
func (r Request) JSON() string {
	text, _ := json.Marshal(r) // strings and ints always marshal
	return string(text)
}

// Log returns the requests from up to to, as the text of a log.
func Log(from, to int) string {
	var log strings.Builder
	for n := from; n < to; n++ {
		log.WriteString(Nth(n).Line() + "\n")
	}
	return log.String()
}

// Parsed returns the JSON of the requests below n, less the health checks and those under a status.
func Parsed(n, leastStatus int) (lines []string) {
	for i := range n {
		if r := Nth(i); r.Path != "/healthz" && r.Status >= leastStatus {
			lines = append(lines, r.JSON())
		}
	}
	return lines
}
