package java

import (
	"context"
	"fmt"
	"maps"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
)

// shared holds the JVMs of this process. A JVM starts with its first plugin, and stops with its last.
var shared = sharedJVMs{byCommand: map[string]*jvm{}, users: map[*jvm]int{}}

type sharedJVMs struct {
	mu         sync.Mutex
	byCommand  map[string]*jvm
	users      map[*jvm]int
	lastPlugin int
}

// acquire returns a running JVM, and a number for the caller's plugin in it. The caller must release the JVM.
func (s *sharedJVMs) acquire(ctx context.Context, c command, env pipeline.Env) (_ *jvm, plugin int, err error) {
	// A JVM expands the class path only at its start, so a jar that has come since needs a new one.
	key := fmt.Sprintf("%q", []any{c.java, c.dir, c.owner, c.options, c.classPath.expand(), env.CacheDir})
	s.mu.Lock()
	defer s.mu.Unlock()
	j := s.byCommand[key]
	if j == nil || j.hasEnded() {
		if j, err = startJVM(ctx, c, env); err != nil {
			return nil, 0, err
		}
		s.byCommand[key] = j
	}
	s.users[j]++
	s.lastPlugin++
	return j, s.lastPlugin, nil
}

func (s *sharedJVMs) release(j *jvm) {
	if s.forgetUser(j) {
		j.stop()
	}
}

// forgetUser reports whether that was the last user.
func (s *sharedJVMs) forgetUser(j *jvm) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users[j]--
	if s.users[j] > 0 {
		return false
	}
	delete(s.users, j)
	maps.DeleteFunc(s.byCommand, func(_ string, other *jvm) bool { return other == j })
	return true
}
