package step

import "errors"

var errNoState = errors.New("the filter uses state without having asked the host to keep any; ask for it when the filter starts")

// State returns the state that the host keeps for the filter.
func (s *Steps) State() (State, error) { return nil, errNoState }

// TimerKey returns the key of the timer that is firing. Its time is [State.Time].
func (s *Steps) TimerKey() []byte { return nil }
