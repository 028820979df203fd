package hdfs

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/sluice-stream/sluice/connectors/internal/rolling"
)

// The refusals that come from what a directory is set to do with its files.
var (
	// The client can neither stripe a file nor ask for a replicated one. Nor does HDFS sync a striped file, or cut it back.
	errErasureCoded = refusal("it has an erasure-coding policy, under which HDFS cannot sync a file; " +
		"run `hdfs ec -setPolicy -replicate -path DIRECTORY`, or choose another path")
	errNoKey = refusal("it is in an encryption zone, and the KMS gave no key; " +
		"the sink needs a kms:// provider, a key of 128 bits, and the right to decrypt it")
)

func refusal(why string) error {
	return rolling.PublicError{Err: fmt.Errorf("%w: %s", rolling.ErrRefused, why)}
}

// isKeyFailure reports whether the client could not get a file's key. Only its text says so.
func isKeyFailure(err error) bool {
	failure, ok := errors.AsType[*fs.PathError](err)
	if !ok {
		return false
	}
	for _, start := range []string{"kms: ", "fail to get KMS address: ", "not supported C"} {
		if strings.HasPrefix(failure.Err.Error(), start) {
			return true
		}
	}
	return false
}
