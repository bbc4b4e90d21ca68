package mapcache

import (
	"cmp"
	"errors"
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Priority says what a missing map is for.
type Priority uint8

// The priorities.
const (
	Urgent     Priority = iota // an update waits for it
	Background                 // it prepares a reload, or is about to be needed
	numPriorities
)

const (
	// ShardBytes is about what a shard's maps come to, unless one map is more. The work
	// of a map goes with its size, so this bounds a shard's time too.
	ShardBytes = 128 << 10
	// After leastSamples maps of a Set, their mean size stands for the others'.
	leastSamples = 4
)

// A Shard is some missing maps that one propagator has been asked for.
type Shard struct {
	Job      mapjob.Job
	Level    *graph.Level // the ground that the job names
	Priority Priority
	Bytes    int64 // what its maps are expected to come to

	entries []*Entry // those still to come, in the order of the job's keys
	offset  int      // bytes fed so far
	partial []byte   // the start of a map that is not all here
}

// A wantQueue holds the missing maps of one priority that are in no Shard. It
// may also hold some that have since been supplied, or become urgent.
type wantQueue struct {
	entries []*Entry
	sorted  int // the length of the part of entries that is in node order
	missing int // asked for and not supplied, whether in entries or not
}

// Want queues a missing map, or makes a queued one more urgent.
func (c *Cache) Want(e *Entry, on *graph.Level, p Priority) {
	if e.wanted == nil {
		c.misses++
	} else if e.priority <= p {
		return
	}
	c.enqueue(e, on, p)
}

// Demote puts every missing map in the background.
func (c *Cache) Demote() {
	c.lapses++
	for _, e := range c.entries {
		if e.wanted != nil && e.priority == Urgent {
			c.enqueue(e, e.wanted, Background)
		}
	}
}

func (c *Cache) enqueue(e *Entry, on *graph.Level, p Priority) {
	c.unwant(e)
	q := &c.queues[p]
	e.wanted, e.priority, q.entries = on, p, append(q.entries, e)
	q.missing++
	e.set.missing[p]++
}

func (c *Cache) unwant(e *Entry) {
	if e.wanted != nil {
		e.wanted = nil
		c.queues[e.priority].missing--
		e.set.missing[e.priority]--
	}
}

// Missing returns how many maps have been asked for and not supplied.
func (c *Cache) Missing(p Priority) int { return c.queues[p].missing }

// Lapses returns a count that rises whenever a map that was urgent may have ceased to be, without coming.
func (c *Cache) Lapses() int { return c.lapses }

// MissingBytes estimates the size of those maps, leaving out emissions of which too few have been seen.
func (c *Cache) MissingBytes(p Priority) (bytes int64) {
	for _, s := range c.sets {
		if s.supplied >= leastSamples {
			bytes += int64(s.missing[p]) * s.mapBytes()
		}
	}
	return bytes
}

// Queued returns how many missing maps are in no Shard, at most.
func (c *Cache) Queued(p Priority) int { return len(c.queues[p].entries) }

// sortByGround puts entries in node order, with those of each ground together, since a shard has only one.
func sortByGround(entries []*Entry) {
	if len(entries) < 2 {
		return
	}
	type keyed struct {
		key   uint64
		index int
		*Entry
	}
	var grounds []*graph.Level
	sorted := make([]keyed, len(entries)) // since to follow the pointers would take most of the time
	for i, e := range entries {
		rank := slices.Index(grounds, e.wanted)
		if rank < 0 {
			rank, grounds = len(grounds), append(grounds, e.wanted)
		}
		sorted[i] = keyed{uint64(rank)<<32 | uint64(e.Anchor.Node), i, e}
	}
	slices.SortFunc(sorted, func(a, b keyed) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return a.index - b.index
	})
	for i := range sorted {
		entries[i] = sorted[i].Entry
	}
}

// Take returns a shard of up to n queued maps, the longest wanted first and
// among those in node order, or nil if there are none.
func (c *Cache) Take(p Priority, n int) *Shard {
	q := &c.queues[p]
	sortByGround(q.entries[q.sorted:])
	var (
		s    = Shard{Priority: p}
		on   *graph.Level
		sets []*Set
	)
	for ; len(q.entries) > 0 && len(s.entries) < min(n, mapjob.MaxKeys) && s.Bytes < ShardBytes; q.entries = q.entries[1:] {
		e := q.entries[0]
		wanted := e.wanted != nil && e.priority == p
		if wanted && on != nil && e.wanted != on {
			break
		}
		q.entries[0] = nil
		if !wanted || c.borrowEntry(e) {
			continue
		}
		on = e.wanted
		i := slices.Index(sets, e.set)
		if i < 0 {
			i = len(sets)
			sets = append(sets, e.set)
			s.Job.Emissions = append(s.Job.Emissions, e.set.encoded)
		}
		s.Job.AddKey(i, e.Anchor)
		s.entries, s.Bytes = append(s.entries, e), s.Bytes+e.set.mapBytes()
	}
	q.sorted = len(q.entries)
	if on == nil {
		return nil
	}
	s.Level = on
	s.Job.V, s.Job.Kernel, s.Job.Level, s.Job.Ground = msg.Version, influence.Version, on.Hash(), on.GroundHash()
	return &s
}

// Requeue puts a shard's missing maps back at the front of the queue. The shard
// can still be fed: whichever copy of a map comes first is kept.
func (c *Cache) Requeue(s *Shard) {
	q := &c.queues[s.Priority]
	q.entries = slices.Concat(s.entries, q.entries)
	q.sorted += len(s.entries)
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
		m, rest, err := mapjob.NextMap(data, s.Level.NumNodes())
		if err != nil {
			return false, err
		}
		if m == nil {
			s.partial = data
			return true, nil
		}
		if e := s.entries[0]; e.wanted != nil {
			c.share(e, m)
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
