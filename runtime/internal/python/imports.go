package python

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// imports is what the text of a script, and of the modules beside it, says about them. A module that is imported within
// a function is thus checked, watched and fixed at the start, like the others.
type imports struct {
	// found and missing are the names of files that an import could mean. The script is the first that was found.
	found, missing []string
	// usesState is set if the code reaches the state in a way that the interpreter sees only when there is an event.
	usesState bool
}

var (
	importStatement = regexp.MustCompile(`(?m)^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]+(\([^)]*\)|[^#;\n]*)`)
	importedName    = regexp.MustCompile(`(?:^|[(,])\s*([\w.]+)`)
	stateAttribute  = regexp.MustCompile(`(?m)^[^#\n]*\b(?:event|sluice)\.state\.(?:get|put|add|delete|scan|time|watermark|set_|cancel_)|=[ \t]*(?:event|sluice)\.state[ \t\r]*$`)
)

func findImports(beside *folder, script string) imports {
	var all imports
	seen := map[string]bool{script: true}
	for queue := []string{script}; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		file, errno := beside.find(name)
		if errno != 0 || file.isDir() {
			all.missing = append(all.missing, name)
			continue
		}
		text := string(file.content)
		all.found = append(all.found, name)
		all.usesState = all.usesState || strings.Contains(text, ".state") && stateAttribute.MatchString(text)
		for _, candidate := range importedFiles(text, path.Dir(name)) {
			if !seen[candidate] && !isShadowed(candidate) {
				seen[candidate] = true
				queue = append(queue, candidate)
			}
		}
	}
	return all
}

// isShadowed reports whether a file is part of a project's copy of the SDK, which the interpreter never imports.
func isShadowed(name string) bool { return name == "sluice.py" || strings.HasPrefix(name, "sluice/") }

// importedFiles returns each file that the import statements of a module in dir could mean.
func importedFiles(text, dir string) (files []string) {
	for _, statement := range importStatement.FindAllStringSubmatch(text, -1) {
		base := "."
		if dots := len(statement[1]); dots > 0 {
			base = path.Join(dir, strings.Repeat("../", dots-1))
		}
		from := strings.Split(statement[2], ".")
		files = append(files, moduleFiles(base, from)...)
		for _, name := range importedName.FindAllStringSubmatch(statement[3], -1) {
			files = append(files, moduleFiles(base, slices.Concat(from, strings.Split(name[1], ".")))...)
		}
	}
	return files
}

// moduleFiles returns the files that a dotted name, and each package above it, could be.
func moduleFiles(dir string, parts []string) (files []string) {
	for _, part := range parts {
		if part != "" {
			dir = path.Join(dir, part)
			files = append(files, dir+".py", dir+"/__init__.py")
		}
	}
	return files
}
