package codec

import (
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func decoded(c *Codec, m *sarama.ConsumerMessage) agenttest.Event {
	b := c.NewBatch("t", 0)
	c.Decode(b, m, pipeline.DeriveID("origin"))
	return agenttest.EventOf(b.At(0))
}

func FuzzAChannelKeepsEveryHeader(f *testing.F) {
	for _, name := range []string{"", topicHeader, partitionHeader, offsetHeader, TimestampHeader, KeyHeader, channelIDHeader, errorHeader} {
		f.Add(name, "17", "body", false)
		f.Add(name, pipeline.DeriveID("other").String(), "", true)
	}
	f.Fuzz(func(t *testing.T, name, value, body string, tombstone bool) {
		sent := agenttest.Event{Body: body, Headers: map[string]string{name: value}, ID: pipeline.DeriveID("event")}
		if tombstone {
			sent.Body = ""
			sent.NoBody = true
		}
		for _, format := range []string{"plain", formatFlumeAvro} {
			c := ForChannel(format)
			r := new(Record)
			c.Encode(r, agenttest.Batch(sent).At(0), 5, new(Arena))
			got := decoded(c, &sarama.ConsumerMessage{Key: r.Key, Value: r.Value, Headers: r.Headers, Timestamp: time.UnixMilli(r.Millis)})
			if !reflect.DeepEqual(got, sent) || r.Millis != 5 {
				t.Errorf("%s: got %+v at %d, want %+v", format, got, r.Millis, sent)
			}
		}
	})
}

func TestARecordWithTooManyHeadersSaysSo(t *testing.T) {
	m := &sarama.ConsumerMessage{Key: []byte("k"), Value: []byte("body")}
	for i := range 2 * pipeline.MaxHeaders {
		m.Headers = append(m.Headers, &sarama.RecordHeader{Key: []byte(strconv.Itoa(i))})
	}
	e := decoded(ForChannel("plain"), m)
	if e.Body != "body" || e.Headers[KeyHeader] != "k" || e.Headers[errorHeader] != errTooManyHeaders.Error() {
		t.Errorf("got the body %q and the error %q", e.Body, e.Headers[errorHeader])
	}
}
