package elasticsearch

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// The server knows an id only within one index. So after writing through an alias or a data stream, the sink searches
// the indexes beside the one that was written for the same ids. Searching first would miss a rollover in between.

const (
	// maxSearchedIDs keeps the hits of one search within the server's limit, which is maxHits by default.
	maxSearchedIDs = 2500
	maxHits        = 10000
	// maxListAge is how long the list of a name's indexes is kept.
	maxListAge = time.Minute
	// maxLists bounds the names whose lists are kept.
	maxLists = 1024
)

// rolledName matches a name that a rollover makes: a stem, perhaps a date, and a number. The number's leading zero
// tells it from a year and month.
var rolledName = regexp.MustCompile(`^(.+?)(?:[-_.]20\d\d(?:[-_.]?\d\d){1,3})?-0\d{5}$`)

// sameSeries reports whether rollovers lead from one index to the other, as far as their names tell.
func sameSeries(a, b string) bool {
	partsA := rolledName.FindStringSubmatch(a)
	partsB := rolledName.FindStringSubmatch(b)
	return partsA != nil && partsB != nil && partsA[1] == partsB[1]
}

// generations remembers the indexes behind aliases and data streams.
type generations struct {
	mu     sync.Mutex
	byName map[string]siblings
}

// siblings are the indexes beside the one that a name's writes land in.
type siblings struct {
	writtenTo string
	others    []string
	since     time.Time // writes have landed there
	expires   time.Time
}

func (g *generations) get(name string) siblings {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.byName[name]
}

func (g *generations) set(name string, list siblings) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.byName == nil || len(g.byName) >= maxLists {
		g.byName = map[string]siblings{}
	}
	g.byName[name] = list
}

// siblingsOf returns the newest indexes of an alias or data stream but for writtenTo, refreshed so that a search sees
// their last documents. It asks most often just after a rollover, while writes to the former index may be under way.
func (s *sink) siblingsOf(ctx context.Context, name, writtenTo string) ([]string, error) {
	now := time.Now()
	list := s.generations.get(name)
	if list.writtenTo != writtenTo {
		list = siblings{writtenTo: writtenTo, since: now}
	}
	if now.Before(list.expires) {
		return list.others, nil
	}

	all, err := s.resolve(ctx, name, writtenTo)
	if err != nil {
		return nil, err
	}
	list.others = nil
	if slices.Contains(all, writtenTo) { // or else an ingest pipeline has sent the document elsewhere
		// A partly mounted index would be fetched from its snapshot.
		all = slices.DeleteFunc(all, func(index string) bool { return index == writtenTo || strings.HasPrefix(index, "partial-") })
		slices.SortFunc(all, compareGenerations)
		list.others = all[max(len(all)-s.RolloverLookback, 0):]
	}
	list.expires = now.Add(min(now.Sub(list.since), maxListAge))
	if len(list.others) > 0 && s.refresh(ctx, list.others) != nil { // they refresh in their own time
		list.expires = now.Add(maxListAge)
	}
	s.generations.set(name, list)
	return list.others, nil
}

// refresh gives up early, since the server would wait a minute for a missing shard. It does so by cancelling, which
// unlike a deadline is not held against the node.
func (s *sink) refresh(ctx context.Context, indexes []string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	timer := time.AfterFunc(shardWait(ctx), cancel)
	defer timer.Stop()
	path := "/" + url.PathEscape(strings.Join(indexes, ",")) + "/_refresh"
	return s.ask(ctx, http.MethodPost, path, url.Values{"ignore_unavailable": {"true"}}, nil, &struct{}{})
}

// resolve returns the backing indexes of a data stream, or those of an alias that are in one series with writtenTo. An
// alias may also cover indexes that hold the same ids on purpose.
func (s *sink) resolve(ctx context.Context, name, writtenTo string) (indexes []string, err error) {
	var answer struct {
		Aliases []struct {
			Indexes []string `json:"indices"`
		} `json:"aliases"`
		Streams []struct {
			Indexes []string `json:"backing_indices"`
		} `json:"data_streams"`
	}
	err = s.ask(ctx, http.MethodGet, "/_resolve/index/"+url.PathEscape(name), nil, nil, &answer)
	if statusOf(err) == http.StatusNotFound {
		return nil, nil
	}
	for _, alias := range answer.Aliases {
		unrelated := func(index string) bool { return !sameSeries(index, writtenTo) }
		indexes = append(indexes, slices.DeleteFunc(alias.Indexes, unrelated)...)
	}
	for _, stream := range answer.Streams {
		indexes = append(indexes, stream.Indexes...)
	}
	return indexes, err
}

// findCopiesOf adds to copies where else a group of w.repeated have documents. They were all sent to one name, and
// landed in one index.
func (w *write) findCopiesOf(ctx context.Context, name, writtenTo string, group []int, copies map[int][]string) error {
	others, err := w.sink.siblingsOf(ctx, name, writtenTo)
	if err != nil || len(others) == 0 {
		return err
	}
	for part := range slices.Chunk(group, maxSearchedIDs) {
		hits, err := w.search(ctx, name, others, part)
		if err != nil {
			return err
		}
		if len(hits) == 0 {
			continue
		}
		indexesByID := map[xxh3.Uint128][]string{}
		for _, hit := range hits {
			id := xxh3.HashString128(hit.ID)
			if slices.Contains(others, hit.Index) {
				indexesByID[id] = append(indexesByID[id], hit.Index)
			}
		}
		for _, i := range part {
			copies[i] = slices.Clone(indexesByID[w.repeated[i].document.id])
		}
	}
	return nil
}

// search finds the ids of some of w.repeated in some indexes. It goes through their name, to which privileges are given.
func (w *write) search(ctx context.Context, name string, indexes []string, group []int) ([]result, error) {
	body := fmt.Appendf(nil, `{"size":%d,"_source":false,"track_total_hits":false,"query":{"bool":{"filter":[{"terms":{"_index":[`,
		min(len(group)*len(indexes), maxHits))
	for _, index := range indexes {
		body = jsonscan.AppendQuote(body, []byte(index))
		body = append(body, ',')
	}
	body = append(body[:len(body)-1], `]}},{"ids":{"values":[`...)
	for _, i := range group {
		body = append(body, w.bulk.bytes(w.repeated[i].id)...)
		body = append(body, ',')
	}
	body = append(body[:len(body)-1], "]}}]}}}"...)

	var answer struct {
		Shards struct {
			Failed int `json:"failed"`
		} `json:"_shards"`
		Hits struct {
			Hits []result `json:"hits"`
		} `json:"hits"`
	}
	params := url.Values{"ignore_unavailable": {"true"}, "filter_path": {"_shards.failed,hits.hits._index,hits.hits._id"}}
	err := w.sink.ask(ctx, http.MethodPost, "/"+url.PathEscape(name)+"/_search", params, body, &answer)
	if answer.Shards.Failed > 0 { // waiting would let an old index stop the stream
		w.sink.env.Log.Warn("some shards could not be searched, so a repeat after a rollover may get a second document",
			"index", w.sink.quote(name))
	}
	return answer.Hits.Hits, err
}
