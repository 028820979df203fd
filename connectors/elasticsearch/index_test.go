package elasticsearch

import (
	"slices"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

func TestEachEventGetsTheIndexOfItsOwnFieldsInLowerCase(t *testing.T) {
	var indexes []string
	server := serve(t, answering(t, func(c change) string {
		indexes = append(indexes, c.Index)
		return accepted
	}))
	s := open(t, server.URL, "Log-%{topic}-%{body.app:-None}-%G.%V", func(s *sink) { s.RolloverLookback = 0 })
	b := pipeline.NewBatch()
	b.Share("topic", []byte("db.Users"))
	b.Share("timestamp", []byte("2021-01-01T12:00:00Z"))
	for _, body := range []string{`{"app":"Café"}`, `{"app":"CAFÉ"}`, `text`, `{"app":"a\"}}\n"}`} {
		b.Add([]byte(body))
	}
	wantRejected(t, attempt(t, s, b), map[int]string{3: "cannot be an index name"})
	want := []string{"log-db.users-café-2020.53", "log-db.users-café-2020.53", "log-db.users-none-2020.53"}
	if !slices.Equal(indexes, want) {
		t.Errorf("got %q, want %q", indexes, want)
	}
	if s.orderKey(b.At(0)) != s.orderKey(b.At(1)) || s.orderKey(b.At(0)) == s.orderKey(b.At(2)) {
		t.Error("the order keys do not follow the indexes")
	}
}
