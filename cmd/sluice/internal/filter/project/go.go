package project

import "context"

var golang = Language{
	Name:    "go",
	aliases: []string{"golang"},
	files:   map[string]string{"templates/go": ".", "sdk/go": "sdk"},
	markers: []string{"*.go"},
	build:   buildGo,
}

func buildGo(ctx context.Context, b builder) error {
	if err := need("go", "install Go 1.24 or later from https://go.dev/dl"); err != nil {
		return err
	}
	// Without -trimpath, time.LoadLocation looks for an unknown zone in GOROOT, and reports a "bad file number".
	cmd := b.command(ctx, "go", "build", "-trimpath", "-buildmode=c-shared", "-buildvcs=false", "-o", b.module, ".")
	cmd.Env = append(cmd.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	return run(cmd)
}
