package bisect

import (
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"
)

type fates struct {
	requests              int
	taken, alone, untried []int
}

// search sends the numbers below n to a server that refuses some requests.
func search(n int, ordered bool, refuses func(request int, items []int) bool) *fates {
	f := new(fates)
	s := Search[int]{
		Try: func(items []int) error {
			f.requests++
			if refuses(f.requests, items) {
				return errors.New("refused")
			}
			f.taken = append(f.taken, items...)
			return nil
		},
		Alone:   func(item int, _ error) { f.alone = append(f.alone, item) },
		Untried: func(item int, _ error) { f.untried = append(f.untried, item) },
		Ordered: ordered,
	}
	s.Send(upTo(n))
	s.Finish()
	return f
}

func upTo(n int) []int {
	items := make([]int, n)
	for i := range items {
		items[i] = i
	}
	return items
}

func TestOnlyBadItemsStandAloneAndTheRestKeepTheirOrder(t *testing.T) {
	bad := func(item int) bool { return item%37 == 0 }
	for _, ordered := range []bool{false, true} {
		f := search(100, ordered, func(_ int, items []int) bool { return slices.ContainsFunc(items, bad) })
		if !slices.Equal(f.alone, []int{0, 37, 74}) || !slices.Equal(f.taken, slices.DeleteFunc(upTo(100), bad)) {
			t.Errorf("ordered = %t: %+v", ordered, f)
		}
	}
}

func TestAServerThatTakesNothingGetsFewRequests(t *testing.T) {
	f := search(5000, false, func(int, []int) bool { return true })
	all := slices.Sorted(slices.Values(slices.Concat(f.alone, f.untried)))
	if f.requests > maxRefusals+1 || !slices.Equal(all, upTo(5000)) {
		t.Errorf("%d requests left %d items with an outcome", f.requests, len(all))
	}
}

func TestAServerThatRecoversMidwayLeavesNoItemBlamed(t *testing.T) {
	for broken := range maxRefusals + 1 {
		f := search(100, false, func(request int, _ []int) bool { return request <= broken })
		if !slices.Equal(slices.Sorted(slices.Values(f.taken)), upTo(100)) || len(f.alone)+len(f.untried) > 0 {
			t.Errorf("after %d refusals: %+v", broken, f)
		}
	}
}

func TestALongRunOfBadItemsDoesNotHideTheGoodOnes(t *testing.T) {
	for range 200 {
		f := search(1000, false, func(_ int, items []int) bool { return items[0] < 400 })
		if len(f.taken) == 600 && len(f.alone) == 400 {
			return
		}
	}
	t.Error("no search found the good items")
}

func TestOnlyAStreakOfDoubtfulAnswersOutlastsTheWait(t *testing.T) {
	var s Streak
	if s.Outlasts(http.StatusInternalServerError, time.Minute) {
		t.Error("the first answer has outlasted a minute")
	}
	s.first = s.first.Add(-time.Hour)
	if !s.Outlasts(http.StatusForbidden, time.Minute) || s.Outlasts(http.StatusServiceUnavailable, time.Minute) {
		t.Error("after an hour, want a search for 403 and none for 503")
	}
	s.last = s.last.Add(-2 * streakGap)
	if s.Outlasts(http.StatusInternalServerError, time.Minute) {
		t.Error("a streak that was over still counts")
	}
}
