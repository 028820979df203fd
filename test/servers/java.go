package servers

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

// quickStart trades a JVM's peak speed for a fast start on few cores.
var quickStart = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}

// javaArgs is the command line of a JVM with the jars in lib. The arguments
// are any further JVM options, then a class, then its own.
func javaArgs(lib string, args ...string) []string {
	return slices.Concat([]string{"java", "-cp", filepath.Join(lib, "*")}, quickStart, args)
}

var javaHomeLine = regexp.MustCompile(`java\.home = (.+)`)

// javaHome asks the java on PATH, which may be a shim, where its JDK is.
func javaHome(ctx context.Context) (string, error) {
	settings, err := run(exec.CommandContext(ctx, "java", "-XshowSettings:properties", "-version"))
	if err != nil {
		return "", err
	}
	match := javaHomeLine.FindStringSubmatch(settings)
	if match == nil {
		return "", errors.New("java -XshowSettings:properties does not show java.home")
	}
	return match[1], nil
}
