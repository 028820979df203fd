package servers

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

// QuickStart trades a JVM's peak speed for a fast start on few cores. Verifying the classes of a server would
// take a third of its start.
var QuickStart = []string{
	"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote",
}

// javaArgs is the command line of a JVM with the jars in lib. The arguments
// are any further JVM options, then a class, then its own.
func javaArgs(lib string, args ...string) []string {
	return slices.Concat([]string{"java", "-cp", filepath.Join(lib, "*")}, QuickStart, args)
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
