package step

import "errors"

var (
	errNoState     = errors.New("the filter uses state without having asked the host to keep any; ask for it when the filter starts")
	errNoTimers    = errors.New("the filter sets a timer without having asked for timers; ask for them when the filter starts")
	errNegativeTTL = errors.New("a key's time to live cannot be negative")
)

// State is the state that the host keeps for a filter, as the current step sees it. The methods are those of state.Run.
// An error is the fault of the step.
type State interface {
	Get(key []byte) (value []byte, found bool)
	Put(key, value []byte, ttl int64) error
	Add(key []byte, n, ttl int64) (sum int64, err error)
	Delete(key []byte)
	Scan(prefix, after []byte) (key, value []byte, found bool)
	SetTimer(key []byte, at int64, clock bool) error
	CancelTimer(key []byte, clock bool)
	Time() int64
	Watermark() int64
}

// State returns the state that the host keeps for the filter.
func (s *Steps) State() (State, error) {
	work, kept := s.run.feed.(*Work)
	if !kept || s.current.kind == Done {
		return nil, errNoState
	}
	return (*workState)(work), nil
}

// TimerKey returns the key of the timer that is firing, or nil in another kind of step. Its time is [State.Time].
func (s *Steps) TimerKey() []byte {
	if s.current.kind != Timer && s.current.kind != ClockTimer {
		return nil
	}
	return s.run.feed.(*Work).Run.Timer().Key
}

// workState is the [State] of some work. It adds the checks that a built-in filter does not need.
type workState Work

func (w *workState) Put(key, value []byte, ttl int64) error {
	if ttl < 0 {
		return errNegativeTTL
	}
	return w.Run.Put(key, value, ttl)
}

func (w *workState) Add(key []byte, n, ttl int64) (int64, error) {
	if ttl < 0 {
		return 0, errNegativeTTL
	}
	return w.Run.Add(key, n, ttl)
}

func (w *workState) SetTimer(key []byte, at int64, clock bool) error {
	if !w.HasTimers {
		return errNoTimers
	}
	return w.Run.SetTimer(key, at, clock)
}

func (w *workState) Get(key []byte) ([]byte, bool) { return w.Run.Get(key) }
func (w *workState) Delete(key []byte)             { w.Run.Delete(key) }
func (w *workState) Scan(prefix, after []byte) (key, value []byte, found bool) {
	return w.Run.Scan(prefix, after)
}
func (w *workState) CancelTimer(key []byte, clock bool) { w.Run.CancelTimer(key, clock) }
func (w *workState) Time() int64                        { return w.Run.Time() }
func (w *workState) Watermark() int64                   { return w.Run.Watermark() }
