package expression_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/expression"
)

func TestPlacesReadWhatTheyName(t *testing.T) {
	for text, want := range map[string]string{
		`body`: request, `body.user.name`: "Jö", `[user][name]`: "Jö", `body["a.b"]`: "1", `body['a.b']`: "1", `body.items[1].n`: "3",
		`body.@timestamp`: "2026-03-01T10:00:00.5Z", `headers.topic`: "web", `headers["content-type"]`: "text/html",
		`headers.kafka.key`: "k", `body.no`: "",
	} {
		place, err := expression.ParsePlace(text)
		if got := place.Text(event(request)); err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
}

func TestABadPlaceGetsItsFix(t *testing.T) {
	for text, want := range map[string]string{
		`status`: `"body.status"`, `header.a`: `"headers.a"`, `headers`: "name a header", `text`: "write body", ``: "write body",
		`body..a`: "cannot read", `body.a b`: `body["a b"]`, `body.a[-1]`: "from the end", `[@metadata][a]`: "headers.name",
		"body" + strings.Repeat(".a", 101): "more than 100",
	} {
		if _, err := expression.ParsePlace(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
