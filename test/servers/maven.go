package servers

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	copyGoal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"

	pomFormat = `<project>
<modelVersion>4.0.0</modelVersion>
<groupId>sluice</groupId><artifactId>server</artifactId><version>1</version>
<dependencies>
%s</dependencies>
</project>
`
	dependencyFormat = "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version><type>%s</type>%s</dependency>\n"
	excludeAll       = "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>"
)

// artifact is a Maven coordinate.
type artifact struct{ group, name, version, packaging, exclusions string }

func jar(group, name, version string) artifact { return artifact{group, name, version, "jar", ""} }

// alone leaves out all that the artifact depends on.
func (a artifact) alone() artifact {
	a.exclusions = excludeAll
	return a
}

// fetch returns a cached directory that holds the artifacts and all that they
// need at run time. The directory appears only when it is complete.
func fetch(ctx context.Context, name string, artifacts ...artifact) (string, error) {
	cache, err := cacheDir("servers")
	if err != nil {
		return "", err
	}
	var dependencies strings.Builder
	for _, a := range artifacts {
		fmt.Fprintf(&dependencies, dependencyFormat, a.group, a.name, a.version, a.packaging, a.exclusions)
	}
	pom := fmt.Appendf(nil, pomFormat, dependencies.String())
	dir := filepath.Join(cache, fmt.Sprintf("%s-%.4x", name, sha256.Sum256(pom)))
	if exists(dir) {
		return dir, nil
	}

	// One lock for all servers: Maven's local repository is not safe for two writers.
	lock := flock.New(filepath.Join(cache, "lock"))
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return "", fmt.Errorf("fetch %s: %w", name, err)
	}
	defer lock.Unlock()
	if exists(dir) {
		return dir, nil
	}
	if err := download(ctx, pom, dir); err != nil {
		return "", fmt.Errorf("fetch %s: %w", name, err)
	}
	return dir, nil
}

func download(ctx context.Context, pom []byte, dir string) error {
	work, err := os.MkdirTemp(filepath.Dir(dir), "partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := os.WriteFile(filepath.Join(work, "pom.xml"), pom, 0o644); err != nil {
		return err
	}
	mvn := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", copyGoal, "-DincludeScope=runtime", "-DoutputDirectory=lib")
	mvn.Dir = work
	if _, err := run(mvn); err != nil {
		return err
	}
	return os.Rename(filepath.Join(work, "lib"), dir)
}

// cacheDir returns the named directory of Sluice's cache, making it if need be.
func cacheDir(name string) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "sluice", name)
	return dir, os.MkdirAll(dir, 0o755)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
