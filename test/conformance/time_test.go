//go:build integration

package conformance

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"
	"time"
)

var (
	dateAndTime = regexp.MustCompile(`^(?:(\d{4}-\d\d-\d\d)[Tt ]|(\d\d/[A-Za-z]{3}/\d{4}):)` +
		`([01]\d|2[0-3]):([0-5]\d):([0-5]\d|60)(?:[.,](\d+))?(?:[Zz]| ?([+-])([01]\d|2[0-3]):?([0-5]\d))?$`)
	epochNumber = regexp.MustCompile(`^(\d{1,19})(?:[.,](\d+))?$`)
)

// parseTimeSlowly is what every SDK's parser of times does.
func parseTimeSlowly(text string) string {
	const noTime = "failed: not a time"
	number := func(digits string) int64 {
		n, _ := strconv.ParseInt(digits, 10, 64) // 0 for a part that is left out
		return n
	}
	if m := epochNumber.FindStringSubmatch(text); m != nil {
		finerDigits := max(0, len(m[1])-9) / 3 * 3 // than seconds
		return fmt.Sprint(number((m[1] + m[2] + "000")[:len(m[1])-finerDigits+3]))
	}
	m := dateAndTime.FindStringSubmatch(text)
	if m == nil {
		return noTime
	}
	day, err := time.Parse(time.DateOnly, m[1])
	if m[1] == "" {
		day, err = time.Parse("02/Jan/2006", m[2])
	}
	if err != nil {
		return noTime
	}
	minutes := 60*(number(m[3])-number(m[7]+m[8])) + number(m[4]) - number(m[7]+m[9])
	return fmt.Sprint(day.UnixMilli() + 1000*(60*minutes+number(m[5])) + number((m[6] + "000")[:3]))
}

func TestTimesMatchTheStandardLibraryWhenDamaged(t *testing.T) {
	layouts := []string{time.RFC3339Nano, time.RFC3339, time.DateTime, "02/Jan/2006:15:04:05 -0700", "02/Jan/2006:15:04:05,0Z07:00"}
	pieces := []string{"", "0", "1", "2", "3", "4", "6", "9", "-", "+", ":", "/", ".", ",", " ", "T", "t", "Z", "z", "A", "\x00", "é", "\xff"}
	random := rand.New(rand.NewPCG(5, 6))
	var texts []string
	for _, year := range []string{"0000", "1900", "1969", "2000", "2023", "2024", "9999"} {
		for i := range 14 * 6 {
			texts = append(texts, fmt.Sprintf("%s-%02d-%02dT23:59:60", year, i/6, []int{0, 28, 29, 30, 31, 32}[i%6]))
		}
	}
	for range 10_000 {
		moment := time.UnixMilli(random.Int64N(3e14) - 6e13).In(time.FixedZone("", 900*(random.IntN(193)-96)))
		text := moment.Format(layouts[random.IntN(len(layouts))])
		switch random.IntN(8) {
		case 0:
			text = fmt.Sprintf("%020d", random.Uint64())[random.IntN(20):]
		case 1:
			text = text[:random.IntN(len(text))]
		}
		for range random.IntN(3) {
			at := random.IntN(len(text) + 1)
			text = text[:at] + pieces[random.IntN(len(pieces))] + text[min(at+random.IntN(2), len(text)):]
		}
		texts = append(texts, text)
	}
	eachGuest(t, func(t *testing.T, module string) {
		h := open(t, module, nil)
		for _, text := range texts {
			expect(t, h.run(event{"time", "", text}), parseTimeSlowly(text))
			if t.Failed() {
				t.Fatalf("for the time %q", text)
			}
		}
	})
}
