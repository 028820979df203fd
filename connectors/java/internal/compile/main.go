// Command compile makes the jar of the Java bridge that the release packages include.
//
//	compile CLASSPATH DIR
package main

import (
	"context"
	"log"
	"os"
	"os/exec"

	"github.com/sluice-stream/sluice/connectors/java/internal/bridge"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: compile CLASSPATH DIR")
	}
	java, err := exec.LookPath("java")
	if err == nil {
		_, err = bridge.Compile(context.Background(), java, os.Args[1:2], os.Args[2])
	}
	if err != nil {
		log.Fatal(err)
	}
}
