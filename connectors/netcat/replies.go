package netcat

import (
	"bufio"
	"io"
)

// maxRuns bounds the memory of replies that are held back.
const maxRuns = 1024

// reply is the answer to one line.
type reply string

const (
	stored  reply = "OK\n"
	tooLong reply = "FAILED: Event exceeds the maximum length\n"
	lost    reply = "FAILED: the agent could not read the line back from its disk\n"
)

// replyQueue holds replies in order, as runs of the same one.
type replyQueue []replyRun

type replyRun struct {
	reply reply
	count int
}

func (q *replyQueue) add(r reply) {
	if last := len(*q) - 1; last >= 0 && (*q)[last].reply == r {
		(*q)[last].count++
	} else {
		*q = append(*q, replyRun{r, 1})
	}
}

// flush writes the replies, and empties the queue.
func (q *replyQueue) flush(to io.Writer) error {
	size := 0
	for _, run := range *q {
		size += run.count * len(run.reply)
	}
	if size == 0 {
		return nil
	}
	w := bufio.NewWriterSize(to, min(size, readSize))
	for _, run := range *q {
		for range run.count {
			_, _ = w.WriteString(string(run.reply)) // Flush returns the first error
		}
	}
	*q = (*q)[:0]
	return w.Flush()
}
