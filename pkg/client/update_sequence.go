package client

import (
	"slices"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A sequencer hands out sequence numbers, and remembers each removal for as long
// as an earlier update is under way. The client's mutex guards it.
type sequencer struct {
	last     uint64
	underWay []uint64 // ascending
	removals []msg.Update
}

// begin numbers u, which must be ended with finish.
func (s *sequencer) begin(u *msg.Update) {
	s.last++
	u.Seq = s.last
	if u.Op == msg.OpRemove && len(s.underWay) > 0 {
		s.removals = append(s.removals, *u)
	}
	s.underWay = append(s.underWay, u.Seq)
}

func (s *sequencer) finish(seq uint64) {
	if i, found := slices.BinarySearch(s.underWay, seq); found {
		s.underWay = slices.Delete(s.underWay, i, i+1)
	}
	settled := s.settled()
	s.removals = slices.DeleteFunc(s.removals, func(u msg.Update) bool { return u.Seq <= settled+1 })
}

// settled returns the sequence number up to which every update has ended.
func (s *sequencer) settled() uint64 {
	if len(s.underWay) > 0 {
		return s.underWay[0] - 1
	}
	return s.last
}

func (s *sequencer) removedAfter(seq uint64) map[msg.AgentID]bool {
	gone := map[msg.AgentID]bool{}
	for i := range s.removals {
		if u := &s.removals[i]; u.Seq > seq {
			for row := range u.Len() {
				gone[u.ID(row)] = true
			}
		}
	}
	return gone
}
