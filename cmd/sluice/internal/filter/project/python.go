package project

import (
	"io/fs"

	"github.com/sluice-stream/sluice/runtime/interpreter"
)

var python = Language{
	Name:        "python",
	aliases:     []string{"py"},
	files:       map[string]string{"templates/python": ".", "sdk/python": "sluice"},
	builtInSDK:  map[string]fs.FS{".": interpreter.PythonSDK},
	markers:     []string{"filter.py"},
	interpreted: true,
}
