package agenttest

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
)

// CheckSample fails the test unless the definition's sample decodes, mentions every key (a comment will do), and
// stands word for word in the page at docPath. It does not run the component's Check, so a sample may name
// files that do not exist.
func CheckSample(t testing.TB, d pipeline.Definition, docPath string) {
	t.Helper()
	if err := config.CheckSample(d); err != nil {
		t.Errorf("the sample of %s %q: %v", d.Kind, d.Type, err)
	}
	for _, key := range config.Keys(d.New()) {
		if !regexp.MustCompile(`\b` + regexp.QuoteMeta(key) + `( *=|\.|\])`).MatchString(d.Sample) {
			t.Errorf("the sample of %s %q lacks the key %q", d.Kind, d.Type, key)
		}
	}
	page, err := os.ReadFile(docPath)
	if err != nil || !strings.Contains(string(page), strings.TrimSpace(d.Sample)) {
		t.Errorf("%s does not show the sample of %s %q as it is (%v)", docPath, d.Kind, d.Type, err)
	}
}
