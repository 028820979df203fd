// Package faults tests the real command where events are easily lost: under removed files, impatient senders,
// changed configs and large inputs. Each test reads its result at the destination.
package faults
