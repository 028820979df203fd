package bench

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"path/filepath"
	"time"

	"github.com/sluice-stream/sluice/test/internal/bench/corpus"
	"github.com/sluice-stream/sluice/test/internal/bench/meter"
	"github.com/sluice-stream/sluice/test/internal/bench/report"
	"github.com/sluice-stream/sluice/test/servers"
)

func (l *lab) elasticsearch(ctx context.Context) ([]contender, error) {
	events := l.Events / 8
	_, fromKafka, err := l.fillKafka(ctx, events)
	if err != nil {
		return nil, err
	}
	// These options leave out those that trade the server's speed for a quick start.
	options := map[string][]byte{"jvm.options": []byte("-XX:+UseParallelGC\n-Djava.io.tmpdir=${ES_TMPDIR}\n")}
	server, err := servers.StartElasticsearch(ctx, servers.ElasticsearchConfig{Files: options})
	if err != nil {
		return nil, err
	}
	l.closeAfterJob(server)

	sluice := indexer("Sluice", server.URL, func(ctx context.Context, dir string, out index) (report.Figures, error) {
		r := fromKafka
		r.Sink = "elasticsearch"
		r.To = address(out.server)
		r.Name = out.name
		return l.trial(ctx, dir, l.sluice(), r, events, out)
	})
	loader := func(name, ids string) contender {
		return indexer(name, server.URL, func(ctx context.Context, dir string, out index) (report.Figures, error) {
			if err := l.input(filepath.Join(dir, "documents"), l.parsed, events); err != nil {
				return nil, err
			}
			p, err := meter.Start(dir, l.path("loader"), ids, out.server+"/"+out.name, "documents")
			if err != nil {
				return nil, err
			}
			return measure(ctx, meter.Group{p}, 0, out, l.parsed.Digest(events))
		})
	}
	for range 2 { // to warm both servers up
		if _, err := l.runOnce(ctx, sluice); err != nil {
			return nil, err
		}
	}
	return []contender{sluice, loader("Bare loader", "-ids=true"), loader("Bare loader, no ids", "-ids=false")}, nil
}

// indexer gives each run an index of its own, and deletes that before its merges can slow the next.
func indexer(name, server string, fill func(ctx context.Context, dir string, out index) (report.Figures, error)) contender {
	return contender{name, func(ctx context.Context, dir string) (report.Figures, error) {
		out := index{server, filepath.Base(dir)}
		if err := out.ask(ctx, http.MethodPut, out.name, `{"settings": {"number_of_replicas": 0}}`, new(any)); err != nil {
			return nil, err
		}
		figures, err := fill(ctx, dir, out)
		return figures, errors.Join(err, out.ask(ctx, http.MethodDelete, out.name, "", new(any)))
	}}
}

type index struct{ server, name string }

func (x index) ask(ctx context.Context, method, path, body string, reply any) error {
	answer, err := call(ctx, &http.Client{Timeout: 5 * time.Minute}, method, x.server+"/"+path, "application/json", []byte(body))
	if err != nil {
		return err
	}
	return json.Unmarshal(answer, reply)
}

func (x index) digest(ctx context.Context) (got corpus.Digest, err error) {
	if err := x.ask(ctx, http.MethodPost, x.name+"/_refresh", "", new(any)); err != nil {
		return got, err
	}
	for path, body := x.name+"/_search?scroll=1m", `{"size": 10000, "sort": ["_doc"]}`; ; path = "_search/scroll" {
		var page struct {
			Scroll string `json:"_scroll_id"`
			Hits   struct {
				Hits []struct {
					Source json.RawMessage `json:"_source"`
				}
			}
		}
		if err := x.ask(ctx, http.MethodPost, path, body, &page); err != nil || len(page.Hits.Hits) == 0 {
			return got, err
		}
		for _, hit := range page.Hits.Hits {
			got.Add(hit.Source)
		}
		body = `{"scroll": "1m", "scroll_id": "` + page.Scroll + `"}`
	}
}
