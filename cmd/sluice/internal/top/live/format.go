package live

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Short writes a count or a rate in at most five characters. Only zero is "0".
func Short(n float64) string {
	if n < 10 {
		return humanize.Ftoa(math.Ceil(n*10) / 10)
	}
	step := math.Pow10(max(int(math.Log10(n))-2, 0)) // of the third digit
	value, prefix := humanize.ComputeSI(math.Round(n/step) * step)
	return humanize.Ftoa(value) + prefix
}

// Span writes a duration in its largest one or two units.
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d <= 0:
		return "0s"
	case d < time.Millisecond:
		return "<1ms"
	case d < time.Second:
		return d.Truncate(time.Millisecond).String()
	case d < time.Hour:
		return d.Truncate(time.Second).String()
	case d < day:
		return fmt.Sprintf("%dh%dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd%dh", d/day, d%day/time.Hour)
}

// maxReason bounds an error's text, in characters. The log has all of it.
const maxReason = 1000

func reason(text string) string {
	text = strings.ReplaceAll(text, "\n", "; ")
	if clipped := fmt.Sprintf("%.*s", maxReason, text); clipped != text {
		return clipped + "…"
	}
	return text
}
