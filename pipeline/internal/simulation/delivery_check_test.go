package simulation

import "slices"

// The checks in this file trust only the fakes and the disk. They run while the agent is at rest.

// undelivered returns the copies of safe events that have not reached their destination.
func (w *world) undelivered() (required, optional []copyFor) {
	for _, e := range w.events {
		if e.promised() != safe || e.filtered {
			continue
		}
		missing := func(destinations []string) (copies []copyFor) {
			for _, destination := range destinations {
				if !e.reached[destination] {
					copies = append(copies, copyFor{e, destination})
				}
			}
			return copies
		}
		must, may := w.routes(e)
		required = append(required, missing(must)...)
		optional = append(optional, missing(may)...)
	}
	return required, optional
}

// checkSafety checks that a crash at this instant would lose no event that the agent has called safe, by a reply or
// by moving a position.
func (s *simulation) checkSafety() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if copies, _ := s.undelivered(); len(copies) == 0 {
		return
	}
	disk := s.readDisk()
	copies, _ := s.undelivered() // A dead letter that has come to light may be routed by a later config.
	for _, c := range copies {
		if !disk.has(c) {
			s.violation("%s counts as safe, but is neither at %s nor on disk", c.event.name, c.destination)
		}
	}
}

// checkArrival checks that in the end every event is delivered, filtered, dead-lettered or stranded, and that none
// arrived that was refused.
func (s *simulation) checkArrival() {
	if feed := s.unreadFeed(); feed != "" {
		s.violation("the agent has not finished with %s", feed)
	}
	for _, e := range s.events {
		if e.promised() == refused && len(e.reached) > 0 {
			s.violation("%s was refused, and yet delivered", e.name)
		}
	}
	disk := s.readDisk()
	copies, _ := s.undelivered()
	for _, c := range copies {
		destination, _ := s.current().destination(c.destination)
		inRemovedChannel := disk.queued[c] != "" && disk.queued[c] != destination.channel
		stranded := (inRemovedChannel || disk.committed[c]) && s.process.reportsStranded()
		if !disk.hasLetter(c) && !stranded {
			s.violation("%s never reached %s", c.event.name, c.destination)
		}
	}
}

// checkLosses checks that the agent has counted what its optional channels have lost.
func (s *simulation) checkLosses() {
	disk := s.readDisk()
	_, copies := s.undelivered()
	lost := slices.DeleteFunc(copies, func(c copyFor) bool {
		return disk.has(c) || c.event.beforeCrash
	})
	if len(lost) > s.countedLost {
		s.violation("%d events were lost, such as %s for %s, but only %d were counted",
			len(lost), lost[0].event.name, lost[0].destination, s.countedLost)
	}
}
