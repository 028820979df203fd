//go:build integration

package reload

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestMain(m *testing.M) { binary.Main(m) }

var builtStamp string

// stamp returns a version of the module of testdata/stamp.rs.
func stamp(t *testing.T, version int) string {
	if builtStamp == "" {
		s := binary.In(t, nil)
		s.Run(t, 0, "filter", "new", "--lang", "rust", ".")
		s.Write(t, "src/lib.rs", s.Read(t, binary.Checkout("test/reload/testdata/stamp.rs")))
		s.Run(t, 0, "filter", "build")
		builtStamp = s.Read(t, "filter.wasm")
	}
	return strings.Replace(builtStamp, "module-000", fmt.Sprintf("module-%03d", version), 1)
}

// running is an agent in a shell of its own.
type running struct {
	*binary.Process
	binary.Shell
	t *testing.T
}

func start(t *testing.T, files map[string]string, flags ...string) running {
	s := binary.In(t, files)
	p := s.Start(t, append([]string{"run", "agent.toml"}, flags...)...)
	p.AwaitLog("the agent is running")
	return running{p, s, t}
}

func (r running) remote() admin.Remote { return admin.Remote{DataDir: filepath.Join(r.Dir, "data")} }

func (r running) status() agent.Status {
	r.t.Helper()
	status, err := r.remote().Status(r.t.Context())
	if err != nil {
		r.t.Fatal(err)
	}
	return status
}

func (r running) awaitOutput(text string) {
	r.t.Helper()
	r.Until("it prints "+text, func() bool { return strings.Contains(r.Stdout(), text) })
}
