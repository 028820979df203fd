package config

import (
	"fmt"
	"io"
	"os"
	"regexp"
)

// MaxSteps bounds a source's interceptors and selector together.
const MaxSteps = 256

const (
	maxFileBytes = 1 << 20
	maxNameBytes = 128
	maxNesting   = 64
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

// prose matches TOML's strings and comments, in which brackets and dots mean nothing.
var prose = regexp.MustCompile(`(?s)"""(?:\\.|[^\\])*?"""|'''.*?'''|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*`)

// checkNesting refuses text that would cost the TOML parser quadratic time or a huge stack.
func checkNesting(text string) error {
	depth, dots := 0, 0
	for _, c := range prose.ReplaceAllString(text, "") {
		switch c {
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(depth-1, 0)
		case '.':
			dots++
		case '=', ',', '\n':
			dots = 0
		}
		if depth+dots > maxNesting {
			return fmt.Errorf("tables or arrays are nested more than %d deep; look for a missing ] or }", maxNesting)
		}
	}
	return nil
}
