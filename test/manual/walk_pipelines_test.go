//go:build integration

package manual

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

func nginx(r *reader) {
	search := r.useElasticsearch()
	r.besidePage()
	r.next()
	r.nextPrints(`"value" : 1,`, `"city_name" : "Osaka"`, `"name" : "Mobile Safari"`, `"@timestamp" : "2026-01-06T00:00:12.000Z"`)

	r.wantCounts(search, "nginx-*", map[string]int{"nginx-2026.01.05": 4, "nginx-2026.01.06": 4}, `{"match_all": {}}`)
	r.wantCounts(search, "nginx-*", map[string]int{"nginx-2026.01.06": 1}, `{"term": {"url.path": "/healthz"}}`)
	r.wantCounts(search, "nginx-*", map[string]int{"nginx-2026.01.05": 2, "nginx-2026.01.06": 1},
		`{"geo_distance": {"distance": "50km", "source.geo.location": {"lat": 38.7, "lon": -9.1}}}`)
	r.wantTypes(search, "nginx-2026.01.06", map[string]string{
		"@timestamp": "date", "source.geo.location": "geo_point", "source.ip": "ip", "http.response.status_code": "long",
		"user_agent.name": "keyword", "message": "text",
	})
}

func javaLogs(r *reader) {
	search := r.useElasticsearch()
	r.besidePage()
	r.next()
	r.nextPrints(`"value" : 3,`, `"@timestamp" : "2026-01-05T09:00:09.002Z"`, `Read timed out\n\tat java.base`, `... 2 more"`)

	const billing = "java-billing-2026.01.05"
	const storefront = "java-storefront-2026.01.05"
	r.wantCounts(search, "java-*", map[string]int{billing: 4, storefront: 3}, `{"match_all": {}}`)
	r.wantCounts(search, "java-*", map[string]int{storefront: 1}, `{"term": {"error.type": "java.lang.NullPointerException"}}`)
	r.wantCounts(search, "java-*", map[string]int{billing: 2}, `{"range": {"details.took_ms": {"gt": 100}}}`)
	r.wantTypes(search, billing, map[string]string{"@timestamp": "date", "details.took_ms": "long", "error.stack_trace": "text"})
}

// checkoutSecret matches each kind of secret in the fan-out example's records.
var checkoutSecret = regexp.MustCompile(`hunter2|tok_|@example\.com|41111111|5500 0055|40128888|4242-4242`)

func fanOut(r *reader) {
	const sessions = 1000
	search := r.useElasticsearch()
	r.export("KAFKA=" + servers.Use(r.t, servers.SharedKafka).Addr)
	r.besidePage()
	r.write("more.jsonl", checkouts(sessions)) // the shipped records are too few to show the sample's share
	sent := r.lines("cat *.jsonl")
	r.next()
	r.nextPrints(`"step" : "pay"`, `"card" : "****`)

	binary.SameSet(r.t, "the archive", r.lines("gzip -dc out/archive/*/*.gz"), sent)
	r.wantCounts(search, "checkouts-*", map[string]int{"checkouts-2026.01.05": len(sent)}, `{"match_all": {}}`)
	r.wantCounts(search, "checkouts-*", map[string]int{"checkouts-2026.01.05": 1}, `{"term": {"order": 9007199254740993}}`)
	r.wantTypes(search, "checkouts-2026.01.05", map[string]string{"@timestamp": "date", "customer.hash": "keyword"})
	sample := r.Finished(r.t, "out/sample")
	for _, record := range slices.Concat(search.Documents(r.t, "checkouts-*"), sample) {
		if checkoutSecret.MatchString(record) {
			r.t.Fatalf("a secret got out: %s", record)
		}
	}

	sampled := countBySession(r, sample)
	if len(sampled) < sessions*7/100 || len(sampled) > sessions*13/100 {
		r.t.Errorf("the sample has %d of %d sessions", len(sampled), sessions)
	}
	whole := countBySession(r, sent)
	for session, n := range sampled {
		if n != whole[session] {
			r.t.Errorf("the sample has %d of the %d records of %s", n, whole[session], session)
		}
	}

	// The same records, at other offsets and in another process, give the same sample.
	r.sh("rm -r data/fill out/sample; sluice run fill.toml --drain; HASH_KEY=change-me sluice run agent.toml --drain")
	binary.SameSet(r.t, "the second sample", r.Finished(r.t, "out/sample"), sample)
}

// checkouts returns two records for each of some sessions.
func checkouts(sessions int) string {
	const record = `{"time":"2026-01-05T11:00:00Z","session":"more-%d","step":%q,` +
		`"customer":{"email":"c%[1]d@example.com","password":"hunter2"},"payment":{"card":"4111111111111111"}}` + "\n"
	var records strings.Builder
	for _, step := range []string{"login", "pay"} {
		for session := range sessions {
			fmt.Fprintf(&records, record, session, step)
		}
	}
	return records.String()
}

func countBySession(r *reader, records []string) map[string]int {
	counts := map[string]int{}
	for _, record := range records {
		var fields struct{ Session string }
		must(r.t, json.Unmarshal([]byte(record), &fields))
		counts[fields.Session]++
	}
	return counts
}

func (r *reader) lines(script string) []string {
	stdout, _ := r.sh(script)
	return binary.Lines(stdout)
}

// useElasticsearch points the page's config and its commands at the shared server.
func (r *reader) useElasticsearch() *servers.Elasticsearch {
	search := servers.Use(r.t, servers.SharedElasticsearch)
	r.export("ELASTICSEARCH=" + search.URL)
	r.replace("127.0.0.1:9200", search.URL)
	return search
}

// wantCounts checks how many documents of each index a query finds.
func (r *reader) wantCounts(search *servers.Elasticsearch, indexes string, want map[string]int, query string) {
	r.t.Helper()
	var reply struct {
		Hits struct {
			Hits []struct {
				Index string `json:"_index"`
			}
		}
	}
	must(r.t, json.Unmarshal(search.Do(r.t, "POST /"+indexes+"/_search?size=10000&_source=false", `{"query": `+query+`}`), &reply))
	got := map[string]int{}
	for _, hit := range reply.Hits.Hits {
		got[hit.Index]++
	}
	if !maps.Equal(got, want) {
		r.t.Errorf("%s finds %v, want %v", query, got, want)
	}
}

// wantTypes checks the types that an index has mapped some fields to.
func (r *reader) wantTypes(search *servers.Elasticsearch, index string, want map[string]string) {
	r.t.Helper()
	var reply struct{ Fields map[string]map[string]any }
	must(r.t, json.Unmarshal(search.Do(r.t, "GET /"+index+"/_field_caps?fields=*", ""), &reply))
	for field, kind := range want {
		if reply.Fields[field][kind] == nil {
			r.t.Errorf("%s in %s is %v, want %s", field, index, reply.Fields[field], kind)
		}
	}
}
