package config

import (
	"fmt"
	"io"
	"os"
)

// MaxSteps bounds a source's interceptors and selector together.
const MaxSteps = 256

const (
	maxFileBytes = 1 << 20
	// maxFilledBytes bounds a config with its clusters, variables and secret files filled in.
	maxFilledBytes = 16 << 20
	maxNameBytes   = 128
	maxNesting     = 64
	// maxKeyBytes bounds a key together with the names of the tables around it.
	maxKeyBytes  = 1024
	maxListItems = 10_000
	// maxNamedTables bounds the sources, the channels and so on, each by themselves.
	maxNamedTables = 4096
	// maxPaths bounds the pairs of a source and a sink that share a channel.
	maxPaths = 100_000
	// maxMistakes bounds the report on a file that is not a config at all.
	maxMistakes = 100
)

// readFile reads a config or a secret, which may be a pipe.
func readFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if len(text) > maxFileBytes {
		return "", fmt.Errorf("%s is larger than the limit of 1 MiB", path)
	}
	return string(text), err
}

// grow counts text that is filled in, and reports whether the config is still within its limit.
func (d *document) grow(bytes int) bool {
	d.size += bytes
	if d.size > maxFilledBytes {
		d.abandon("with its clusters, variables and secret files filled in, the config is larger than the limit of %d MiB",
			maxFilledBytes>>20)
	}
	return d.size <= maxFilledBytes
}
