package pipeline_test

import (
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

func TestPrivateTextNeverBecomesPublic(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"refused: " + pipeline.Private("card\n4111") + "; try later", "refused: (see the log); try later"},
		{pipeline.Private("a › card 4111 ‹ b"), "(see the log)"},
		{pipeline.Private("said " + pipeline.Private("card") + " 4111"), "(see the log)"},
		{"cut: " + pipeline.Private("card 4111")[:10], "cut: (see the log)"},
	} {
		if got := pipeline.Public(c.text); got != c.want {
			t.Errorf("Public(%q) = %q, want %q", c.text, got, c.want)
		}
	}
}
