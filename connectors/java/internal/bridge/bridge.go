// Package bridge holds the source of the program that runs plugins inside a JVM, and makes a jar of it.
package bridge

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// MainClass is the program's class.
const MainClass = "sluice.Bridge"

//go:embed sluice
var source embed.FS

// JarName has a hash of the source in it, so a jar never meets an agent that speaks another protocol.
var JarName = sync.OnceValue(func() string {
	hash := sha256.New()
	names, _ := fs.Glob(source, "sluice/*") // the pattern is valid
	for _, name := range names {
		text, _ := source.ReadFile(name) // it was just listed
		hash.Write(text)
	}
	return fmt.Sprintf("sluice-java-%.6x.jar", hash.Sum(nil))
})

// Find returns the jar that was installed with the agent, or else the one in cacheDir, which it compiles if need be.
// classPath must have Flume's jars.
func Find(ctx context.Context, java string, classPath []string, cacheDir string) (string, error) {
	program, _ := os.Executable() // without it, the jar is compiled
	beside := filepath.Dir(program)
	for _, dir := range []string{beside, filepath.Join(beside, "..", "share", "sluice"), cacheDir} {
		jar := filepath.Join(dir, JarName())
		if _, err := os.Stat(jar); err == nil && filepath.IsAbs(jar) {
			return jar, nil
		}
	}
	if cacheDir == "" {
		return "", errors.New("there is no cache directory to compile Sluice's Java bridge into; set HOME")
	}
	jar, err := Compile(ctx, java, classPath, cacheDir)
	if errors.Is(err, errNoCompiler) {
		return "", fmt.Errorf("%s is %w, and Sluice's Java bridge, %s, is in neither %s nor %s. Install a JDK, or copy that file "+
			"from a release package or from the data directory's cache on a host that has a JDK", java, err, JarName(), beside, cacheDir)
	}
	return jar, err
}

var errNoCompiler = errors.New("a Java with no compiler")

// Compile writes the jar into dir, and returns its path. The jar runs on Java 8 and later.
func Compile(ctx context.Context, java string, classPath []string, dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	work, err := os.MkdirTemp(dir, "compiling-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	if err := os.CopyFS(filepath.Join(work, "jar"), source); err != nil {
		return "", err
	}
	if err := javac(ctx, java, classPath, filepath.Join(work, "jar")); err != nil {
		return "", err
	}
	if err := pack(filepath.Join(work, "jar"), filepath.Join(work, JarName())); err != nil {
		return "", err
	}
	jar := filepath.Join(dir, JarName())
	return jar, os.Rename(filepath.Join(work, JarName()), jar)
}

// javac calls the compiler as a class, because many a JRE after version 8 has that and lacks only the command.
// The compiler then takes the JVM's class path, in which the JVM has expanded each "*".
func javac(ctx context.Context, java string, classPath []string, dir string) error {
	const compiler = "com.sun.tools.javac.Main"
	binary, err := filepath.EvalSymlinks(java)
	if err != nil {
		return err
	}
	// JDK 8 has the class in a jar, and its java in both bin and jre/bin.
	tools := []string{filepath.Join(binary, "../../lib/tools.jar"), filepath.Join(binary, "../../../lib/tools.jar")}
	files, _ := fs.Glob(source, "sluice/*.java") // the pattern is valid
	cmd := exec.CommandContext(ctx, java, slices.Concat([]string{
		"-XX:TieredStopAtLevel=1", "-Xmx256m", "-cp", strings.Join(append(tools, classPath...), ":"), compiler,
		"-source", "8", "-target", "8", "-proc:none", "-nowarn", "-sourcepath", ".",
	}, files)...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case bytes.Contains(output, []byte(compiler)) && !bytes.Contains(output, []byte("\tat ")):
		return errNoCompiler
	}
	return fmt.Errorf("compile Sluice's Java bridge, which needs Java 8 and Flume 1.7 or later: %w: %.1000s", err, output)
}

func pack(dir, jar string) error {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	if err := errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close()); err != nil {
		return err
	}
	file, err := os.OpenFile(jar, os.O_WRONLY|os.O_CREATE, 0o644) //nolint:gosec // it is no secret, and packages ship it
	if err != nil {
		return err
	}
	_, err = packed.WriteTo(file)
	return errors.Join(err, file.Sync(), file.Close())
}
