package containerlog

import (
	"path/filepath"
	"strings"
)

// Names says whose log a file is. What its path does not tell is empty.
type Names struct {
	Namespace, Pod, Container string
}

// NamesIn reads the names in the path of a log, or of a rotated one. The directories above these may have any names,
// since an agent's container can mount them anywhere.
//
//	NAMESPACE_POD_UID/CONTAINER/0.log    the kubelet's, in /var/log/pods
//	POD_NAMESPACE_CONTAINER-ID.log       its links, in /var/log/containers
//	ID/ID-json.log                       Docker's, which tells only the container's id
//
// Kubernetes allows no underscore in any of the names.
func NamesIn(path string) Names {
	name := filepath.Base(path)
	dir := filepath.Dir(path)
	if id, _, found := strings.Cut(name, "-json.log"); found && isID(id) {
		return Names{Container: id}
	}
	restarts, _, found := strings.Cut(name, ".log")
	pod := strings.Split(filepath.Base(filepath.Dir(dir)), "_")
	if found && consistsOf(restarts, "0123456789") && len(pod) == 3 {
		return Names{Namespace: pod[0], Pod: pod[1], Container: filepath.Base(dir)}
	}
	link := strings.Split(name, "_")
	if len(link) != 3 {
		return Names{}
	}
	container, _, _ := strings.Cut(link[2], ".log")
	dash := strings.LastIndexByte(container, '-')
	if dash < 0 || !isID(container[dash+1:]) {
		return Names{}
	}
	return Names{Namespace: link[1], Pod: link[0], Container: container[:dash]}
}

// isID accepts any length, because the kubelet shortens a name that is too long for a file.
func isID(text string) bool { return consistsOf(text, "0123456789abcdef") }

func consistsOf(text, characters string) bool {
	return text != "" && strings.Trim(text, characters) == ""
}
