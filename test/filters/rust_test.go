//go:build integration

package filters

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const usualRust = `
use std::time::Instant;

fn process(event: &mut sluice::Event) -> sluice::Result {
    let started = Instant::now();
    println!("printed {}", std::env::var("GREETING")?);
    event.set("recent", chrono::Utc::now().timestamp() > 1_700_000_000);
    event.set("random", uuid::Uuid::new_v4() != uuid::Uuid::new_v4());
    event.set("quick", started.elapsed().as_secs() < 60);
    Ok(())
}

sluice::export!(fn process);
`

const usualCrates = `[dependencies]
chrono = { version = "0.4", default-features = false, features = ["now"] }
uuid = { version = "1", features = ["v4"] }
`

func TestARustProject(t *testing.T) {
	user := emptyFolder(t)
	user.sluice(0, "", "filter", "new", "--lang", "rust", ".")

	unitTests := exec.CommandContext(t.Context(), "cargo", "test", "--quiet")
	unitTests.Dir = user.dir
	output, err := unitTests.CombinedOutput()
	if err != nil {
		t.Fatalf("cargo test: %v\n%s", err, output)
	}
	user.contains(string(output), "1 passed")

	// Not every distribution of Rust has this target. With it the usual libraries work, and without it the build says so.
	if !hasRustTarget(t, "wasm32-wasip1") {
		_, log := user.sluice(0, "", "filter", "build")
		user.contains(log, "println! and std::env do not work; run: rustup target add wasm32-wasip1")
		return
	}
	user.write("Cargo.toml", strings.Replace(user.read("Cargo.toml"), "[dependencies]\n", usualCrates, 1))
	user.write("src/lib.rs", usualRust)
	events, log := user.sluice(0, "{}", "filter", "run", ".", "--set", `env={GREETING="hello"}`)
	user.contains(events, `{"recent":true,"random":true,"quick":true}`)
	user.contains(log, "printed hello")
}

func hasRustTarget(t *testing.T, target string) bool {
	dir, err := exec.CommandContext(t.Context(), "rustc", "--print", "target-libdir", "--target", target).Output()
	if err != nil {
		t.Fatal(err)
	}
	_, err = os.Stat(strings.TrimSpace(string(dir)))
	return err == nil
}

func TestRustIsBuiltForTheTargetThatItCanHave(t *testing.T) {
	tools := emptyFolder(t)
	// This Rust has only the older target, and its cargo shows what it is asked.
	for name, script := range map[string]string{
		"cargo": `echo "$@" >&2`,
		"rustc": `case "$*" in *unknown-unknown) echo /;; *) echo /no/such/target;; esac`,
	} {
		if err := os.WriteFile(filepath.Join(tools.dir, name), []byte("#!/bin/sh\n"+script), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	user := emptyFolder(t)
	user.env = []string{"PATH=" + tools.dir}
	user.sluice(0, "", "filter", "new", "--lang", "rust", ".")
	_, log := user.sluice(1, "", "filter", "build")
	user.contains(log, "--target wasm32-unknown-unknown")
	user.contains(log, "run: rustup target add wasm32-wasip1")

	user.write(".cargo/config.toml", "[build]\ntarget = \"wasm32-wasip1\"\n")
	_, log = user.sluice(1, "", "filter", "build")
	user.contains(log, "--target wasm32-wasip1")
}
