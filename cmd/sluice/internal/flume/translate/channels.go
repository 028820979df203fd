package translate

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/tomldoc"
)

// capacity reads a count of events. As in Flume, a value that is not a positive number gives the default.
func (s *scope) capacity(key string, fallback int) int {
	text := s.text(key, "")
	if text != "" && !positive.MatchString(text) {
		s.warn(key, "%s is %q%s, so it is %d, as in Flume", key, text, syntaxHint(text), fallback)
		return fallback
	}
	return s.integer(key, fallback)
}

var positive = regexp.MustCompile(`^\+?0*[1-9]\d{0,9}$`)

func (s *scope) byteCapacity(to string) {
	if positive.MatchString(s.text("byteCapacity", "")) {
		s.Set(to, tomldoc.Size(s.integer("byteCapacity", 0)))
	} else {
		s.ignoreTuning("byteCapacity")
	}
	s.ignoreTuning("transactionCapacity", "keep-alive", "byteCapacityBufferPercentage")
}

func memoryChannel(s *scope) {
	s.Set("capacity", s.capacity("capacity", 100))
	s.byteCapacity("max_bytes")
}

func fileChannel(s *scope) {
	s.Set("capacity", s.capacity("capacity", 1_000_000))
	s.diskChannel()
}

func spillableChannel(s *scope) {
	memory := s.integer("memoryCapacity", 10_000)
	overflow := s.integer("overflowCapacity", 100_000_000)
	s.ignoreTuning("overflowTimeout", "overflowDeactivationThreshold", "avgEventSize", "byteCapacityBufferPercentage")
	switch {
	case overflow <= 0:
		s.Set("type", "memory")
		s.Set("capacity", max(memory, 1))
		s.byteCapacity("max_bytes")
	case memory <= 0:
		s.Set("type", "file")
		s.Set("capacity", overflow)
		s.ignoreTuning("byteCapacity")
	default:
		s.Set("memory_capacity", memory)
		s.byteCapacity("memory_bytes")
		s.Set("capacity", overflow)
	}
	s.diskChannel()
}

// diskChannel translates the keys of a channel that uses the disk. It only inspects Flume's directories for undrained
// events, because Sluice stores its events in its own.
func (s *scope) diskChannel() {
	s.ignoreTuning("transactionCapacity", "keep-alive", "checkpointInterval", "maxFileSize", "minimumRequiredSpace", "checkpointOnClose",
		"fsyncPerTransaction", "fsyncInterval", "useDualCheckpoints", "backupCheckpointDir", "compressBackupCheckpoint", "use-fast-replay")
	if len(s.table("encryption.")) > 0 {
		s.refuse("encryption.activeKey", "encryption is not supported; put the data directory on an encrypted disk, and remove the keys")
	}
	home := filepath.Join(s.Home, ".flume", "file-channel")
	checkpoint := s.absolute(s.text("checkpointDir", filepath.Join(home, "checkpoint")))
	for dir := range strings.SplitSeq(s.text("dataDirs", filepath.Join(home, "data")), ",") {
		if dir = s.absolute(strings.TrimSpace(dir)); holdsEvents(dir, checkpoint) {
			level := Warning
			if s.Running {
				level = Refusal
			}
			s.reportKey(level, "dataDirs",
				"%s may hold events in Flume's own format, which Sluice neither reads nor touches. Drain it first: run Flume with %s.sources "+
					"empty until the channel's ChannelSize is 0, and stop it with SIGTERM. If this message stays, move the directory away", dir, s.Agent)
		}
	}
	if s.text("dataDirs", "") != "" {
		s.note("dataDirs", "its events are kept in %s, not in dataDirs; --data-dir moves that", s.settings[0].Get("data_dir"))
	}
}

// holdsEvents reports whether a directory has one of Flume's logs that no later checkpoint shows to be drained.
func holdsEvents(dataDir, checkpointDir string) bool {
	meta := filepath.Join(checkpointDir, "checkpoint.meta")
	checkpoint, err := os.Stat(meta)
	drained := err == nil && checkpoint.Size() < 1<<20 && queueIsEmpty(meta) && noneInFlight(checkpointDir)
	entries, _ := os.ReadDir(dataDir) // most often there is no such directory
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && logName.MatchString(entry.Name()) && info.Size() > 0 {
			if !drained || info.ModTime().After(checkpoint.ModTime()) {
				return true
			}
		}
	}
	return false
}

var logName = regexp.MustCompile(`^log-\d+$`)

// queueIsEmpty reads a checkpoint's summary: a length, then a protobuf message whose field 3 is the queue's size.
func queueIsEmpty(file string) bool {
	data, _ := os.ReadFile(file) // an unreadable file counts as not empty
	message, _ := protowire.ConsumeBytes(data)
	for len(message) > 0 {
		number, _, size := protowire.ConsumeField(message)
		if size < 0 {
			break
		} else if number == 3 {
			return bytes.Equal(message[1:size], make([]byte, 4))
		}
		message = message[size:]
	}
	return false
}

// noneInFlight reports whether the lists of open transactions hold only zeros after their checksums.
func noneInFlight(checkpointDir string) bool {
	const checksumBytes = 16
	for _, name := range []string{"inflightputs", "inflighttakes"} {
		list, err := ReadFile(filepath.Join(checkpointDir, name))
		if err != nil || len(bytes.TrimRight(list, "\x00")) > checksumBytes {
			return false
		}
	}
	return true
}
