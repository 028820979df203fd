package binary

import (
	"log"
	"os"
	"path/filepath"
	"testing"
)

// Main runs a package's tests. Under the race detector, it then fails if any program that they started has reported a
// race. The reports go to files, because a test may kill an agent, or never look at its log or its exit code.
func Main(m *testing.M) {
	if !Race() {
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "sluice-races-")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0 log_path="+filepath.Join(dir, "report")); err != nil {
		log.Panic(err)
	}
	m.Run()

	reports, err := os.ReadDir(dir)
	if err != nil {
		log.Panic(err)
	}
	for _, report := range reports {
		text, _ := os.ReadFile(filepath.Join(dir, report.Name())) // the tests fail with or without it
		log.Printf("%s", text)
	}
	if len(reports) > 0 {
		log.Panicf("%d processes reported a data race", len(reports))
	}
}
