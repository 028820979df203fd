package main

import (
	"log"
	"os"
	"testing"
)

// The agent keeps its data in the working directory.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "embed")
	if err == nil {
		err = os.Chdir(dir)
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	m.Run()
}

func Example() {
	main()
	// Output:
	// T minus 5
	// T minus 3
	// T minus 1
}
