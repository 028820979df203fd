package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-stream/sluice/test/internal/bench/meter"
	"github.com/sluice-stream/sluice/test/internal/bench/report"
)

// The sender's 10,000 events a second.
const (
	requestSize     = 10
	requestInterval = time.Millisecond
)

func (l *lab) latency(context.Context) ([]contender, error) {
	requests := min(l.Events/80, l.raw.Period()) / requestSize // a line must not come twice
	return []contender{l.paced("Memory channel", "memory", requests), l.paced("File channel", "file", requests)}, nil
}

// paced times each event from when it was due to be sent, so that a pause counts against all that it delays.
// The first tenth is a warm-up.
func (l *lab) paced(name, channel string, requests int) contender {
	events := requests * requestSize
	return contender{name, func(ctx context.Context, dir string) (report.Figures, error) {
		numbers := map[string]int{}
		arrivals := make([]time.Time, events)
		for n := range events {
			numbers[string(l.parsed.Line(n))] = n
		}
		out := startReceiver(func(line []byte, at time.Time) { arrivals[numbers[string(line)]] = at })
		defer out.Close()
		close(out.open)
		from, err := freeAddress()
		if err != nil {
			return nil, err
		}
		r := route{Source: "http", From: from, Filter: rustFilter, Channel: channel, Sink: "http", To: address(out.URL)}
		p, err := l.start(ctx, dir, l.sluice(), r)
		if err != nil {
			return nil, err
		}
		defer p.Close()

		start := time.Now()
		due := func(n int) time.Time { return start.Add(time.Duration(n/requestSize) * requestInterval) }
		if err := l.send(ctx, "http://"+string(from), events, due); err != nil {
			return nil, err
		}
		took := time.Since(start)
		delivered := func() (bool, error) {
			got, err := out.digest(ctx)
			return got.Lines >= events, err
		}
		if err := (meter.Group{p}).Until(ctx, delivered); err != nil { // a stop would leave the rest in a file channel
			return nil, err
		}
		if err := p.Stop(ctx); err != nil {
			return nil, err
		}
		if err := check(ctx, out, l.want(r, events)); err != nil {
			return nil, err
		}
		var ms []float64
		for n := events / 10; n < events; n++ {
			ms = append(ms, arrivals[n].Sub(due(n)).Seconds()*1000)
		}
		slices.Sort(ms)
		return report.Figures{rate: float64(events) / took.Seconds(), p50: ms[len(ms)/2], p99: ms[len(ms)*99/100], slowest: ms[len(ms)-1]}, nil
	}}
}

// send posts each request when it is due, without waiting for earlier answers.
func (l *lab) send(ctx context.Context, url string, events int, due func(n int) time.Time) error {
	const connections = 64
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}, Timeout: time.Minute}
	defer client.CloseIdleConnections()
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(connections)
	for first := 0; first < events && ctx.Err() == nil; first += requestSize {
		var body []byte
		for n := range requestSize {
			body = append(append(body, l.raw.Line(first+n)...), '\n')
		}
		time.Sleep(time.Until(due(first)))
		requests.Go(func() error {
			_, err := call(ctx, client, http.MethodPost, url, "text/plain", body)
			return err
		})
	}
	return requests.Wait()
}

// call returns the answer to a request, which must succeed.
func call(ctx context.Context, client *http.Client, method, url, contentType string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", contentType)
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answers %s: %.300s", url, resp.Status, answer)
	}
	return answer, err
}
