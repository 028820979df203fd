package dlq

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"

	"github.com/sluice-stream/sluice/pipeline/admin"
)

// becomeOwner makes a command that root runs go on as the user who owns the data directory of a stopped agent.
// That agent could not open what root wrote in its place: segments, and the files of its sinks.
func becomeOwner(ctx context.Context, a *admin.Agent) error {
	dir, err := os.Stat(a.DataDir())
	if err != nil || os.Geteuid() != 0 {
		return nil // the command reports a directory that it cannot use
	}
	owner := dir.Sys().(*syscall.Stat_t)
	if _, err := a.Remote().Status(ctx); owner.Uid == 0 || !errors.Is(err, admin.ErrNotRunning) {
		return nil
	}
	err = errors.Join(syscall.Setgroups(groupsOf(owner.Uid)), syscall.Setgid(int(owner.Gid)), syscall.Setuid(int(owner.Uid)))
	if err != nil {
		return fmt.Errorf("run this as the user who owns %s: %w", a.DataDir(), err)
	}
	return nil
}

// groupsOf returns a user's groups, or none if the system does not know the user.
func groupsOf(uid uint32) (groups []int) {
	account, err := user.LookupId(strconv.Itoa(int(uid)))
	if err != nil {
		return nil
	}
	ids, _ := account.GroupIds() // then it has only its own
	for _, id := range ids {
		if group, err := strconv.Atoi(id); err == nil {
			groups = append(groups, group)
		}
	}
	return groups
}
