package file

import (
	"os"
	"regexp"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
)

var (
	// urlScheme matches the start of a URL. Hadoop also writes them with one slash.
	urlScheme = regexp.MustCompile(`^\s*([a-zA-Z][a-zA-Z0-9+.-]*):/`)
	// shellStart matches a first directory that only a shell would expand.
	shellStart = regexp.MustCompile(`^(~[\w-]*|\$\w+)(/|$)`)
	// windowsStart matches a drive or a network share.
	windowsStart = regexp.MustCompile(`^([a-zA-Z]:[/\\]|\\\\)`)
)

func (s *sink) checkPath(env pipeline.Env) error {
	if err := checkLocal(s.Path.String()); err != nil {
		return err
	}
	dir, constant := s.Path.Constant()
	if !constant {
		return nil
	}
	if dir == "" {
		return pipeline.KeyErrorf("path", `it is empty; name a directory, such as "out"`)
	}
	if info, err := os.Stat(disk(env.ConfigDir).resolve(dir)); err == nil && !info.IsDir() {
		return pipeline.KeyErrorf("path", "%q is a file; name a directory, and the sink makes files in it", dir)
	}
	return nil
}

// checkLocal refuses a path that is meant to lead elsewhere, and would only make an oddly named directory here.
func checkLocal(path string) error {
	if windowsStart.MatchString(path) {
		return pipeline.KeyErrorf("path", `this is a path of Windows; name a directory of this machine, such as "/var/log/archive"`)
	}
	if match := shellStart.FindStringSubmatch(path); match != nil {
		return pipeline.KeyErrorf("path", "only a shell expands %s; write ${HOME} or another ${NAME} from the environment, or %%{name} for a header", match[1])
	}
	match := urlScheme.FindStringSubmatch(path)
	if match == nil {
		return nil
	}
	switch scheme := strings.ToLower(match[1]); scheme {
	case "file":
		return pipeline.KeyErrorf("path", `leave out "file://", and write the directory alone, such as "/var/log/archive"`)
	case "hdfs":
		return pipeline.KeyErrorf("path", `a file sink writes to a local directory; for hdfs://, write type = "hdfs"`)
	default:
		return pipeline.KeyErrorf("path", "a file sink writes to a local directory, not to %s://; "+
			"name a directory, and upload its finished files from there", scheme)
	}
}
