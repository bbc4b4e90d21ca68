package sim

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// patience is how long package store waits for Redis.
const patience = 2 * time.Second

var (
	errUnreachable = errors.New("no answer from Redis")
	errAborted     = errors.New("a watched key changed")
)

// redis models one world's keys, and does what store.Redis does with them.
type redis struct {
	sim *sim
	keys
	// version rises whenever a WATCH on the head would abort.
	version int
	down    time.Duration // until
	// The chances that a request is held up, and that a reply is lost.
	delay, loss float64
	backups     []keys // older states that it may go back to
}

type keys struct {
	head, index   []byte
	id            snapshot.TickID // of head
	chunks, blobs map[string][]byte
	holder        string
	expires       time.Duration // of the lease
}

func (k keys) clone() keys {
	k.chunks, k.blobs = maps.Clone(k.chunks), maps.Clone(k.blobs)
	return k
}

func (r *redis) empty() { r.keys = keys{chunks: map[string][]byte{}, blobs: map[string][]byte{}} }

func (r *redis) lease() string {
	if r.sim.now >= r.expires {
		return ""
	}
	return r.holder
}

func (r *redis) reaches(p *process) bool { return r.sim.now >= max(r.down, p.offRedis) }

// call runs a command on the server, and then calls done once in the process.
// After an error the command may have run, or may yet.
func (r *redis) call(p *process, timeout time.Duration, command func(), done func(error)) {
	s := r.sim
	deadline := s.now + timeout
	giveUp := func() { // the connection is reset, or hangs
		p.after(pick(s, ms, max(deadline-s.now, 0)), func() { done(errUnreachable) })
	}
	there := s.between(ms/10, 2*ms)
	if s.chance(r.delay) {
		there = s.between(0, pick(s, 300*ms, 4*time.Second))
	}
	if there > timeout {
		timedOut := done
		p.after(timeout, func() { timedOut(errUnreachable) })
		done = func(error) {}
	}
	s.after(there, func() {
		if !r.reaches(p) {
			giveUp()
			return
		}
		command()
		s.after(s.between(ms/10, 2*ms), func() {
			if !r.reaches(p) || s.chance(r.loss) {
				s.count("reply lost by Redis")
				giveUp()
				return
			}
			p.do(func() { done(nil) })
		})
	})
}

func (r *redis) hold(p *process, period time.Duration, done func(mine bool, err error)) {
	mine := false
	r.call(p, period/2, func() {
		if holder := r.lease(); holder == "" || holder == p.id {
			mine, r.holder, r.expires = true, p.id, r.sim.now+period
		}
	}, func(err error) { done(mine && err == nil, err) })
}

func (r *redis) release(p *process, done func()) {
	r.call(p, patience, func() {
		if r.holder == p.id {
			r.holder = ""
		}
	}, func(error) { done() })
}

// commit watches and reads, plans, and writes. Anything can happen in between.
func (r *redis) commit(p *process, c *store.Commit, done func(error)) {
	s := r.sim
	var found store.Found
	var watched int
	r.call(p, patience, func() {
		watched = r.version
		found = store.Found{
			Head: r.head, Lease: r.lease(), HasIndex: r.index != nil,
			Chunks: len(r.chunks), Blobs: slices.Sorted(maps.Keys(r.blobs)),
		}
	}, func(err error) {
		var writes *store.Writes
		if err == nil {
			writes, err = s.Bug.plan(c, found)
		}
		if err != nil {
			done(err)
			return
		}
		var aborted error
		r.call(p, patience, func() {
			if watched != r.version && s.Bug != NoWatch {
				s.count("commit aborted by WATCH")
				aborted = errAborted
				return
			}
			s.checkFence(c, found)
			r.write(writes, c)
			s.checkCommit(c)
		}, func(err error) { done(errors.Join(err, aborted)) })
	})
}

func (r *redis) write(w *store.Writes, c *store.Commit) {
	if w.Rewrite && c.Base != nil {
		r.sim.count("world written again")
	}
	r.keys.write(w)
	r.id = c.Next.TickID
	r.version++
	if r.sim.chance(0.3) {
		r.backups = append(r.backups, r.clone())
	}
}

func (k *keys) write(w *store.Writes) {
	if w.Rewrite {
		k.chunks = nil
	}
	set := func(hash map[string][]byte, fields []store.Field, drop []string) map[string][]byte {
		if hash == nil {
			hash = map[string][]byte{}
		}
		for _, f := range fields {
			hash[f.Name] = f.Value
		}
		for _, name := range drop {
			delete(hash, name)
		}
		return hash
	}
	k.head, k.chunks, k.blobs = w.Head, set(k.chunks, w.Chunks, w.DropChunks), set(k.blobs, w.Blobs, w.DropBlobs)
	if w.Index != nil {
		k.index = w.Index
	}
}

func (k *keys) read(want store.Want, lease string) store.Reading {
	reading := store.Reading{Head: k.head, Lease: lease}
	if want.Index {
		reading.Index = k.index
	}
	for _, name := range want.Chunks {
		reading.Chunks = append(reading.Chunks, k.chunks[name])
	}
	for _, name := range want.Blobs {
		reading.Blobs = append(reading.Blobs, k.blobs[name])
	}
	return reading
}

// catchUp runs a replica a round at a time, so commits come in between.
func (r *redis) catchUp(p *process, f *store.Replica, base *snapshot.Snapshot, news bool, done func(store.View, error)) {
	var round func(want store.Want)
	round = func(want store.Want) {
		var reading store.Reading
		r.call(p, patience, func() { reading = r.read(want, r.lease()) }, func(err error) {
			if err != nil {
				done(store.View{}, err)
				return
			}
			switch view, next, err := f.Absorb(reading); {
			case errors.Is(err, store.ErrDamaged):
				r.sim.fail(WholeTicks, "%s: %v", p.id, err)
			case err != nil:
				done(store.View{}, err)
			case view == nil:
				round(next)
			default:
				r.sim.checkReplica(p, base, view.Snapshot)
				done(*view, nil)
			}
		})
	}
	round(f.Start(base, news))
}
