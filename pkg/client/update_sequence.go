package client

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A sequencer hands out sequence numbers, and remembers each removal for as long
// as an earlier update is under way. The client's mutex guards it.
type sequencer struct {
	last     uint64
	underWay []uint64 // ascending
	removals []msg.Update
	waiters  []waiter // in order of seq
}

// A waiter's channel is closed when every update before seq has ended.
type waiter struct {
	seq  uint64
	done chan struct{}
}

// afterEarlier returns a channel that is closed once every update before seq, which is that of
// the last or of the next, has ended. It is nil if they have.
func (s *sequencer) afterEarlier(seq uint64) <-chan struct{} {
	if s.settled()+1 >= seq {
		return nil
	}
	s.waiters = append(s.waiters, waiter{seq, make(chan struct{})})
	return s.waiters[len(s.waiters)-1].done
}

// begin numbers u, which must be ended with finish.
func (s *sequencer) begin(u *msg.Update) {
	s.last++
	u.Seq = s.last
	if (u.Op == msg.OpRemove || batch.ChangesGround(u.Op)) && len(s.underWay) > 0 {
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
	for len(s.waiters) > 0 && s.waiters[0].seq <= settled+1 {
		close(s.waiters[0].done)
		s.waiters = s.waiters[1:]
	}
}

// settled returns the sequence number up to which every update has ended.
func (s *sequencer) settled() uint64 {
	if len(s.underWay) > 0 {
		return s.underWay[0] - 1
	}
	return s.last
}

func (s *sequencer) removedAfter(seq uint64) (agents map[msg.AgentID]bool, ground map[batch.GroundKey]bool) {
	agents, ground = map[msg.AgentID]bool{}, map[batch.GroundKey]bool{}
	for i := range s.removals {
		u := &s.removals[i]
		if u.Seq <= seq {
			continue
		}
		for row := range u.Len() {
			agents[u.ID(row)] = true
		}
		for row := range batch.GroundLen(u) {
			if r := batch.Ground(u, row); r.Remove {
				ground[r.GroundKey] = true
			}
		}
	}
	return agents, ground
}
