package field

import (
	"testing"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

func TestAFieldKeyTakesTheNotationOfExpressions(t *testing.T) {
	for _, c := range []struct{ path, body, want string }{
		{`a.b`, `{"a":{"b":1}}`, `{"a":{"b":2}}`},
		{`[a][b]`, `{"a":{"b":1}}`, `{"a":{"b":2}}`},
		{`a[0].b`, `{"a":[{"b":1}]}`, `{"a":[{"b":2}]}`},
		{`["a.b"]`, `{"a.b":1}`, `{"a.b":2}`},
		{`["a[0]"]`, `{"a[0]":1}`, `{"a[0]":2}`},
		{`body["a.b"]`, `{"a.b":1}`, `{"a.b":2}`},
		{`body.a`, `{"a":1}`, `{"a":2}`},
		{`body.text`, `{"text":0,"body":{"text":1}}`, `{"text":0,"body":{"text":2}}`},
		{`body`, `{"body":1}`, `{"body":2}`},
	} {
		path, err := ParsePath(c.path)
		e := agenttest.Batch(agenttest.Event{Body: c.body}).At(0)
		root, _ := document.Of(e)
		if got := root.Find(path).Text(); err != nil || string(got) != "1" {
			t.Errorf("%s found %q, %v", c.path, got, err)
		}
		if _, err := root.Set(path, document.Value("2")); err != nil || string(e.Body()) != c.want {
			t.Errorf("%s set %s, %v", c.path, e.Body(), err)
		}
	}
}
