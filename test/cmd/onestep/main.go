// Command onestep reports lines of Go that do more than one thing, and exits with 1 if there are any.
// Its arguments are files, folders, or patterns such as ./pipeline/... (the default is ./...).
package main

import (
	"fmt"
	"os"

	"github.com/sluice-stream/sluice/test/internal/onestep"
)

func main() {
	patterns := os.Args[1:]
	if len(patterns) == 0 {
		patterns = []string{"./..."}
	}
	code := 0
	for _, pattern := range patterns {
		findings, err := onestep.Check(pattern)
		if err != nil {
			fmt.Fprintln(os.Stderr, "onestep:", err)
			os.Exit(2)
		}
		for _, finding := range findings {
			fmt.Println(finding)
			code = 1
		}
	}
	os.Exit(code)
}
