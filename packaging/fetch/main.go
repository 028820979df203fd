// Command fetch puts the JavaScript interpreter into a folder, for a package to include. It does the same as
// `sluice filter fetch javascript --to FOLDER`, but is much quicker to compile.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/sluice-stream/sluice/runtime/interpreter"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: fetch FOLDER")
		os.Exit(2)
	}
	if _, err := interpreter.JavaScript.Install(context.Background(), os.Args[1], os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
