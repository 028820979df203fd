package stdin

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sluice-stream/sluice/connectors/internal/lines"
	"github.com/sluice-stream/sluice/pipeline"
)

// intake passes on each event's body.
type intake struct {
	pipeline.Intake
	events chan string
}

func (intake) BatchSize() pipeline.Size { return pipeline.Size{Events: 3, Bytes: 1 << 20} }

func (in intake) Send(b *pipeline.Batch) error {
	for e := range b.All() {
		in.events <- string(e.Body())
	}
	return nil
}

// start runs a source. The function returns the events that are left, and its error.
func start(ctx context.Context, t *testing.T, input io.Reader) (events chan string, wait func() ([]string, error)) {
	s := &source{Text: lines.Text{Config: lines.Config{MaxEventSize: 10}}}
	env := pipeline.NewEnv("input", slog.New(slog.DiscardHandler))
	env.Stdin = input
	if err := s.Open(ctx, env); err != nil {
		t.Fatal(err)
	}
	var err error
	events = make(chan string)
	go func() {
		defer close(events)
		err = s.Run(ctx, intake{events: events})
	}()
	return events, func() (rest []string, _ error) {
		for event := range events {
			rest = append(rest, event)
		}
		return rest, err
	}
}

func TestReadsToTheEnd(t *testing.T) {
	_, wait := start(t.Context(), t, iotest.DataErrReader(strings.NewReader("\ufeffa\r\n\r\nb\nc\nd\ne")))
	if got, err := wait(); err != nil || !slices.Equal(got, []string{"a", "b", "c", "d", "e"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSendsAtOnceAndStopsDuringABlockedRead(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	input, feed := io.Pipe()
	defer feed.Close()
	events, wait := start(ctx, t, input)
	if _, err := io.WriteString(feed, "one\nhalf"); err != nil {
		t.Fatal(err)
	}
	if got := <-events; got != "one" {
		t.Errorf("got %q", got)
	}
	stop()
	if got, err := wait(); err != nil || !slices.Equal(got, []string{"half"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestReadErrorKeepsWhatWasRead(t *testing.T) {
	broken := errors.New("broken")
	_, wait := start(t.Context(), t, io.MultiReader(strings.NewReader("one\nhalf"), iotest.ErrReader(broken)))
	if got, err := wait(); !errors.Is(err, broken) || !slices.Equal(got, []string{"one", "half"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestStopLeavesAPipeAtTheStartOfALine(t *testing.T) {
	const line = "12345678\n"
	input, feed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	defer feed.Close()
	write := func(text string) {
		if _, err := feed.WriteString(text); err != nil {
			t.Fatal(err)
		}
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	write(line + line + line[:4])
	events, wait := start(ctx, t, input)
	<-events // the source is now held in its send
	write(line[4:] + "next\n")
	stop()
	if got, err := wait(); err != nil || !slices.Equal(got, []string{line[:8], line[:8]}) {
		t.Errorf("got %q, %v", got, err)
	}
	write("last\n")
	_ = feed.Close()
	if rest, _ := io.ReadAll(input); string(rest) != "next\nlast\n" {
		t.Errorf("the pipe is left with %q", rest)
	}
}
