package config

// groupMember is a source or a channel that reads as a member of a group, such as Kafka's, whose members divide the
// records among themselves.
type groupMember interface {
	// ConsumerGroup returns the group's name.
	ConsumerGroup() string
	// CheckBeside says what is wrong if it and another member of a group of that name would divide some records.
	CheckBeside(other any) error
}

// checkConsumerGroups refuses two readers that seem to get every record, when each would get only some.
func (l *loader) checkConsumerGroups(drained map[string]bool) {
	var readers []*Component
	for _, c := range l.Channels {
		if drained[c.Name] {
			readers = append(readers, &c.Component)
		}
	}
	for _, s := range l.Sources {
		readers = append(readers, &s.Component)
	}
	groups := map[string][]*Component{}
	for _, c := range readers {
		member, ok := c.Probe.(groupMember)
		if !ok || l.doc.abandoned {
			continue
		}
		group := member.ConsumerGroup()
		for _, other := range groups[group] {
			if err := member.CheckBeside(other.Probe); err != nil {
				c.table.reportKey("group", "%s is in the same group: %v", other, err)
				break
			}
		}
		groups[group] = append(groups[group], c)
	}
}
