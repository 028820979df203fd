package jsonextract

import (
	"strings"
	"testing"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, bt.Docs) }

func TestFieldsBecomeHeaders(t *testing.T) {
	bt.Check(t, Interceptor, `headers = { id = 'user.id', tag = 'tags.1', dot = 'a\.b', star = 'u*', at = '@this' }`,
		bt.Case{
			In:      `{"user":{"id":12345678901234567890},"tags":[0,"é\n"],"a.b":{"x":true},"@this":""}`,
			Headers: bt.H{"id": "12345678901234567890", "tag": "é\n", "dot": `{"x":true}`, "at": ""},
		},
		bt.Case{In: "{\"user\":{\"id\":\"\xff\"}}\r\n", Headers: bt.H{"id": "\xff"}},
		bt.Case{In: `{"user":{"id":null}}`},
		bt.Case{In: `{"user":{"id":1}`, Fails: "not valid JSON"},
		bt.Case{In: strings.Repeat("[", 10001) + strings.Repeat("]", 10001), Fails: "not valid JSON"})
	bt.Check(t, Interceptor, "headers = { a = 'a', b = 'b' }\nrequired = true\nfailure_header = 'f'",
		bt.Case{In: `{"a":1}`, Headers: bt.H{"f": `the body has no field "b"`}})
	bt.Refuses(t, Interceptor, "headers = { a = 'a..b' }", "empty name")
}

func BenchmarkExtract(b *testing.B) {
	bt.Benchmark(b, Interceptor, "headers = { id = 'user.id' }", agenttest.Event{Body: `{"path":"/cart","user":{"id":"ann"}}`})
}
