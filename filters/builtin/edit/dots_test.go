package edit

import (
	"fmt"
	"strings"
	"testing"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
)

func TestLabelsWithDotsNoLongerConflict(t *testing.T) {
	check(t, `{ replace_dots = "body.labels" }`, bt.Case{
		In:   `{"a.b":1,"labels":{"tier":"x.y","tier.example.com/name":"db","l":[{"c\u002ed":1}]}}`,
		Body: `{"a.b":1,"labels":{"tier":"x.y","tier_example_com/name":"db","l":[{"c_d":1}]}}`,
	})
	check(t, `{ replace_dots = ["body", "headers.*"], with = "-" }`,
		bt.Case{In: `{"a.b":{"c.d":1}}`, InHeaders: bt.H{"k.s": "1", "x": "2"}, Body: `{"a-b":{"c-d":1}}`, Headers: bt.H{"k-s": "1", "x": "2"}},
		bt.Case{In: `{}`, InHeaders: bt.H{"k.s": "1", "k-s": "2"}, Fails: "overwrite = true"})
}

func TestNamesThatCollideOnceTheirDotsAreReplacedLoseNothing(t *testing.T) {
	var dotted, plain strings.Builder
	for i := range 2 * maxScans {
		fmt.Fprintf(&dotted, `"n.%d":0,`, i)
		fmt.Fprintf(&plain, `"n_%d":0,`, i)
	}
	check(t, `{ replace_dots = "body" }`,
		bt.Case{In: `{"a.b":1,"a_b":2}`, Body: `{"a_b":[2,1]}`},
		bt.Case{In: `{"a.b":{"c.d":1},"a_b":{"c.d":2}}`, Body: `{"a_b":{"c_d":[2,1]}}`},
		bt.Case{In: `{` + dotted.String() + `"a.b_c":1,"a_b.c":2}`, Body: `{` + plain.String() + `"a_b_c":[1,2]}`})
	check(t, `{ replace_dots = "body", overwrite = true }`, bt.Case{In: `{"a.b":1,"a_b":2}`, Body: `{"a_b":1}`})
}

func TestEndlessCollisionsFail(t *testing.T) {
	check(t, `{ replace_dots = "body" }`,
		bt.Case{In: `{` + strings.Repeat(`"a.b":"0123456789",`, 5000) + `"a_b":0}`, Fails: "more than 32 MiB"},
		bt.Case{In: `{"a.b":1,"a_b":2}`, Body: `{"a_b":[2,1]}`})
}
