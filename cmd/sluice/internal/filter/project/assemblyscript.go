package project

import "context"

var assemblyscript = Language{
	Name:    "assemblyscript",
	aliases: []string{"as"},
	files:   map[string]string{"templates/assemblyscript": ".", "sdk/assemblyscript": "sdk"},
	markers: []string{"asconfig.json"},
	build:   buildAssemblyScript,
}

// buildAssemblyScript runs the compiler from npm's cache, so that all projects share one copy.
func buildAssemblyScript(ctx context.Context, b builder) error {
	if err := need("npx", "install Node.js 20 or later, with npm, from https://nodejs.org"); err != nil {
		return err
	}
	return run(b.command(ctx, "npx", "--yes", "--package", "assemblyscript@0.28.20", "asc", "--outFile", b.module))
}
