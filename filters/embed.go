// Package filters carries the guest SDKs and the project templates, so that an installed sluice can write a project.
package filters

import "embed"

// Files holds the folders sdk and templates, less what a build leaves there.
//
// A pattern that names a folder leaves out its dot files, and a folder with a go.mod cannot be embedded. So a
// template's file may end in .tmpl, which a new project's copy loses.
//
//go:embed templates/common
//go:embed all:templates/go sdk/go/*.go sdk/go/internal sdk/go/sluicetest sdk/go/README.md
//go:embed all:templates/rust sdk/rust/src sdk/rust/Cargo.toml sdk/rust/README.md
//go:embed all:templates/javascript sdk/javascript/testing sdk/javascript/sluice.d.ts sdk/javascript/README.md
//go:embed all:templates/c sdk/c/*.c sdk/c/*.h sdk/c/testing sdk/c/flags.txt sdk/c/README.md
//go:embed all:templates/assemblyscript sdk/assemblyscript/*.ts sdk/assemblyscript/testing
//go:embed sdk/assemblyscript/asconfig.json sdk/assemblyscript/README.md
//go:embed templates/python/*.py templates/python/*.toml templates/python/README.md templates/python/.gitignore.tmpl sdk/python/README.md
var Files embed.FS
