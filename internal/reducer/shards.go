package reducer

import (
	"cmp"
	"errors"
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/shard"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Shard is some missing maps that one propagator has been asked for.
type Shard struct {
	Job     shard.Job
	entries []*entry // those still to come, in the order of the job's keys
	nodes   int
	offset  int    // bytes fed so far
	partial []byte // the start of a map that is not all here
}

// want queues a missing map.
func (c *Cache) want(e *entry, rules *Rules) {
	if e.wanted == nil {
		e.wanted = rules
		c.queue = append(c.queue, e)
		c.missing++
		c.misses++
	}
}

func (c *Cache) unwant(e *entry) {
	if e.wanted != nil {
		e.wanted = nil
		c.missing--
	}
}

// Queued returns how many missing maps are in no Shard.
func (c *Cache) Queued() int { return len(c.queue) }

// Take returns a shard of up to n queued maps, the longest wanted first and
// among those in node order, or nil if there are none.
func (c *Cache) Take(n int) *Shard {
	slices.SortStableFunc(c.queue[c.sorted:], func(a, b *entry) int { return cmp.Compare(a.anchor.Node, b.anchor.Node) })
	var (
		s        Shard
		rules    *Rules
		emitters []*emitter
	)
	for ; len(c.queue) > 0 && len(s.entries) < min(n, shard.MaxKeys); c.queue = c.queue[1:] {
		e := c.queue[0]
		if e.wanted != nil && rules != nil && e.wanted != rules {
			break
		}
		c.queue[0] = nil
		if e.wanted == nil {
			continue // a late result supplied it
		}
		rules = e.wanted
		i := slices.Index(emitters, e.emitter)
		if i < 0 {
			i = len(emitters)
			emitters = append(emitters, e.emitter)
			s.Job.Emissions = append(s.Job.Emissions, e.emitter.encoded)
		}
		s.Job.AddKey(i, e.anchor)
		s.entries = append(s.entries, e)
	}
	c.sorted = len(c.queue)
	if rules == nil {
		return nil
	}
	level := rules.Config.Level
	s.Job.V, s.Job.Kernel, s.Job.Level, s.nodes = msg.Version, influence.Version, level.Hash(), level.NumNodes()
	s.Job.SetShut(rules.shut)
	return &s
}

// Requeue puts a shard's missing maps back at the front of the queue. The shard
// can still be fed: whichever copy of a map comes first is kept.
func (c *Cache) Requeue(s *Shard) {
	c.queue = slices.Concat(s.entries, c.queue)
	c.sorted += len(s.entries)
}

// Feed takes the part of a shard's results that starts at offset. It ignores a
// part that is repeated or out of order, and reports whether it took this one.
// After an error the shard is of no more use.
func (c *Cache) Feed(s *Shard, offset int, data []byte) (bool, error) {
	if offset != s.offset || len(data) == 0 {
		return false, nil
	}
	s.offset += len(data)
	if len(s.partial) > 0 {
		data = append(s.partial, data...)
	}
	for len(s.entries) > 0 {
		m, rest, err := shard.NextMap(data, s.nodes)
		if err != nil {
			return false, err
		}
		if m == nil {
			s.partial = data
			return true, nil
		}
		if e := s.entries[0]; e.wanted != nil {
			c.supply(e, m)
		}
		s.entries, data = s.entries[1:], rest
	}
	if len(data) > 0 {
		return false, errors.New("there are more maps than the job asked for")
	}
	return true, nil
}

// Done reports whether all of the shard's maps have been fed.
func (s *Shard) Done() bool { return len(s.entries) == 0 }
