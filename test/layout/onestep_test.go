package layout_test

import (
	"testing"

	"github.com/sluice-stream/sluice/test/internal/onestep"
)

func TestEachLineTakesOneStep(t *testing.T) {
	t.Chdir("../..")
	findings, err := onestep.Check("./...")
	if err != nil {
		t.Fatal(err)
	}
	for _, finding := range findings {
		t.Error(finding)
	}
}
