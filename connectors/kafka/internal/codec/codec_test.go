package codec

import (
	"maps"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

type headers = map[string]string

func TestWhichHeadersASourceSets(t *testing.T) {
	message := &sarama.ConsumerMessage{
		Offset: 7, Timestamp: time.UnixMilli(5), Key: []byte("k"), Value: []byte("body"),
		Headers: []*sarama.RecordHeader{
			{Key: []byte("X-Trace"), Value: []byte("abc")},
			{Key: []byte("topic"), Value: []byte("elsewhere")},
		},
	}
	always := headers{"partition": "0", "offset": "7", "timestamp": "5", "key": "k"}
	listed := Mapping{RecordHeaders: map[string]string{"trace": "X-Trace"}}
	for name, c := range map[string]struct {
		codec *Codec
		want  headers
	}{
		"by default":           {ForSource(Mapping{}, nil), headers{"topic": "t", "X-Trace": "abc"}},
		"another topic_header": {ForSource(Mapping{}, new("from")), headers{"from": "t", "X-Trace": "abc"}},
		"no topic_header":      {ForSource(Mapping{}, new("")), headers{"X-Trace": "abc"}},
		"record_headers":       {ForSource(listed, nil), headers{"topic": "t", "trace": "abc"}},
	} {
		maps.Copy(c.want, always)
		if got := decoded(c.codec, message); got.Body != "body" || !maps.Equal(got.Headers, c.want) {
			t.Errorf("%s: got %+v, want the headers %v", name, got, c.want)
		}
	}
}

func TestWhichHeadersASinkWrites(t *testing.T) {
	const now = 5
	event := agenttest.Event{
		ID:      pipeline.DeriveID("event"),
		Body:    "body",
		Headers: headers{"key": "k", "topic": "t", "partition": "0", "offset": "7", "at": "9", "trace": "abc"},
	}
	listed := Mapping{RecordHeaders: map[string]string{"trace": "X-Trace"}}
	for name, c := range map[string]struct {
		codec  *Codec
		millis int64
		want   headers
	}{
		"by default":           {ForSink(Mapping{}, ""), now, headers{"at": "9", "trace": "abc"}},
		"timestamp_header":     {ForSink(Mapping{}, "at"), 9, headers{"trace": "abc"}},
		"one that has no time": {ForSink(Mapping{}, "trace"), now, headers{"at": "9", "trace": "abc"}},
		"record_headers":       {ForSink(listed, ""), now, headers{"X-Trace": "abc"}},
		"id_header":            {ForSink(Mapping{IDHeader: "trace"}, ""), now, headers{"at": "9", "trace": event.ID.String()}},
	} {
		var r Record
		c.codec.Encode(&r, agenttest.Batch(event).At(0), now, new(Arena))
		got := headers{}
		for _, h := range r.Headers {
			got[string(h.Key)] = string(h.Value)
		}
		if string(r.Key) != "k" || string(r.Value) != "body" || r.Millis != c.millis || !maps.Equal(got, c.want) {
			t.Errorf("%s: got the key %q, the value %q, the time %d and the headers %v", name, r.Key, r.Value, r.Millis, got)
		}
	}
}
