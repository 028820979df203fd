//go:build integration

package manual

import (
	"flag"
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// withoutSluice moves to the top of the clone, where only `go install` can put sluice on PATH.
func withoutSluice(r *reader) {
	bin := r.t.TempDir()
	r.inClone(".")
	r.export("GOBIN="+bin, "PATH="+bin+":"+os.Getenv("PATH"))
}

func firstSteps(r *reader) {
	withoutSluice(r)
	if stdout, stderr := r.next(); strings.Count(stdout+stderr, "the account balances") != 2 {
		r.t.Errorf("two agents should have run:\n%s%s", stdout, stderr)
	}
}

// Each platform costs a build of every dependency, which takes minutes.
var allPlatforms = flag.Bool("all-platforms", false, "build the packages for every platform, and not only this machine's")

// install builds the packages; test/install tries them.
func install(r *reader) {
	withoutSluice(r)
	packages := []string{"_" + runtime.GOARCH + ".deb", "_linux_" + runtime.GOARCH + ".tar.gz"}
	if *allPlatforms {
		packages = []string{"_amd64.deb", "_arm64.deb", "_linux_amd64.tar.gz", "_linux_arm64.tar.gz", "_darwin_amd64.tar.gz", "_darwin_arm64.tar.gz"}
	} else {
		r.replace("packaging/build  ", "packaging/build --host")
	}
	r.nextPrints("the account balances")
	r.next()
	checked, _ := r.sh("cd dist; sha256sum --check SHA256SUMS")
	binary.WantText(r.t, checked, packages...)
}

func contribute(r *reader) {
	r.inClone(".")
	r.nextPrints("--- PASS: TestKDC")
	r.nextPrints("--- PASS: TestEveryCommandInTheDocs/examples/tiers/README.md")

	r.write("docs/reference.md", "stale")
	r.sh("GOFLAGS=-run=Generated " + r.inline("go test ./test/manual -update"))
	r.sh("git diff --exit-code docs")
}

// measure takes the smallest sizes: it shows that the commands work, not how fast Sluice is.
func measure(r *reader) {
	r.inClone(".")
	r.replace("./test/cmd/bench", "./test/cmd/bench -jobs avro -events 10000 -repeat 1")
	r.nextPrints("| Sluice", "| Flume")
	r.replace("Job|SDKs|Examples", "(Job|SDKs|Examples)/rust") // the tests of conformance build the others
	r.export("GOFLAGS=-benchtime=1x")
	r.nextPrints("BenchmarkJob", "BenchmarkSDKs", "BenchmarkExamples", "BenchmarkKeepEverything", "BenchmarkTimeLimit")
}

func measureTheSink(r *reader) {
	r.inClone(".")
	stdout, _ := r.sh("GOFLAGS='-run=NONE -benchtime=1x' " + r.inline("go test -bench Write ./connectors/elasticsearch"))
	binary.WantText(r.t, stdout, "BenchmarkWrite")
}

// conform runs one test of a suite that test/run runs whole.
func conform(r *reader) {
	r.inClone(".")
	r.export("GOFLAGS=-run=TestClockAndRandomness -v")
	if stdout, _ := r.next(); len(regexp.MustCompile(`--- PASS: TestClockAndRandomness/\w+ `).FindAllString(stdout, -1)) < 5 {
		r.t.Errorf("five SDKs should have passed:\n%s", stdout)
	}
}
