package taildir

import "testing"

func TestAnotherLogsArchiveIsNoGeneration(t *testing.T) {
	f := new(file)
	f.id.Home = "/logs/app.log"
	for name, want := range map[string]bool{
		"app.log.2.gz": true, "app-1.log.gz": true, "app-2026-01-31-2.log.gz": true, "app.20260131.log.gz": true,
		"app-01-31-2026-1.log.gz": true, "app-2-2026-01-31.log.gz": false, "app-2.1.log.gz": false,
	} {
		if got := f.isGenerationName("/logs/" + name); got != want {
			t.Errorf("%s counts as a generation of app.log: %v", name, got)
		}
	}
}
