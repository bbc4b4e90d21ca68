package sim

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/world/bakejob"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A defect is what is wrong with a propagator that still sends heartbeats.
type defect string

const (
	healthy      defect = ""
	hung         defect = "hung"
	slow         defect = "slow"
	otherVersion defect = "of another version"
	garbling     defect = "garbling"
)

// workerQueue is how many jobs may wait at a propagator. It drops the rest.
const workerQueue = 8

// A propagator computes jobs with the real mapjob.Computer, on one core.
type propagator struct {
	*process
	defect    defect
	levels    []string
	grounds   []*mapjob.Grounds // of levels
	computer  mapjob.Computer
	bakeParts mapjob.BakeReader
	loading   bool
	queued    int
	freeAt    time.Duration
}

func (s *sim) newPropagator() *propagator {
	p := &propagator{process: s.newProcess("propagator")}
	p.every(membership.Interval, p.sendHeartbeat)
	return p
}

func (p *propagator) sendHeartbeat() {
	heartbeat := membership.Heartbeat{Member: msg.Member{Role: msg.RolePropagator, Cores: 1}, Levels: p.levels, Kernel: influence.Version}
	if p.defect == otherVersion {
		heartbeat.Kernel++
	}
	p.sim.nats.heartbeat(p.process, heartbeat)
}

// load takes up the levels that a leader asks for, if Redis has those it lacks.
func (p *propagator) load(hashes []string) {
	if p.loading || slices.Equal(hashes, p.levels) {
		return
	}
	s, missing := p.sim, false
	p.loading = true
	s.redis.call(p.process, patience, func() {
		missing = slices.ContainsFunc(hashes, func(hash string) bool {
			return !slices.Contains(p.levels, hash) && s.redis.blobs[store.LevelBlob(hash)] == nil
		})
	}, func(err error) {
		if p.loading = false; err != nil || missing {
			return
		}
		var grounds []*mapjob.Grounds
		for _, hash := range hashes {
			if i := slices.Index(p.levels, hash); i >= 0 {
				grounds = append(grounds, p.grounds[i])
			} else {
				grounds = append(grounds, mapjob.NewGrounds(s.scene.level(hash)))
			}
		}
		p.levels, p.grounds = hashes, grounds
		p.sendHeartbeat()
	})
}

func (p *propagator) take(job *mapjob.Job, from *coordinator) {
	s := p.sim
	if p.defect == hung {
		return
	}
	if job.Bake != nil {
		p.bake(job, from)
		return
	}
	level, err := p.ground(job)
	if err != nil {
		p.fail(job, err, from)
	}
	if level == nil || p.queued == workerQueue {
		return
	}
	work := s.between(ms/10, 5*ms)
	if p.defect == slow {
		work = s.between(100*ms, 600*ms)
	}
	p.queued++
	p.freeAt = max(p.freeAt, s.now) + work
	p.after(p.freeAt-s.now, func() {
		p.queued--
		p.answer(job, level, from)
	})
}

// bake answers a bake in parts, which a garbling propagator cuts short.
func (p *propagator) bake(job *mapjob.Job, from *coordinator) {
	s := p.sim
	data, err := p.bakeParts.Take(job)
	if !slices.Contains(p.levels, job.Level) || p.defect == otherVersion {
		err = errors.New("it does not have the job's level, or its version")
	}
	if err == nil && data != nil {
		data, err = bakejob.RunEncoded(s.scene.level(job.Level), data)
	}
	if err != nil {
		p.fail(job, err, from)
	}
	if err != nil || data == nil {
		return
	}
	work := s.between(ms, 60*ms)
	switch p.defect {
	case slow:
		work = s.between(300*ms, 1500*ms)
	case garbling:
		data = data[:len(data)-1]
		binary.LittleEndian.PutUint32(data, uint32(len(data)-4))
	}
	size := pick(s, len(data), len(data), len(data)/2+1)
	for offset := 0; offset < len(data); offset += size {
		result := mapjob.Result{Job: job.ID, Offset: offset, Data: data[offset:min(offset+size, len(data))]}
		work += ms
		p.after(work, func() { s.nats.send(p.process, from.process, func() { from.step(core.MapsReceived{Result: &result}) }) })
	}
}

func (p *propagator) ground(job *mapjob.Job) (*graph.Level, error) {
	i := slices.Index(p.levels, job.Level)
	if i < 0 {
		return nil, errors.New("it does not have the job's level")
	}
	seen := *job
	if p.defect == otherVersion {
		seen.Kernel-- // as this version sees a job of the one before
	}
	return p.grounds[i].Take(&seen)
}

func (p *propagator) fail(job *mapjob.Job, why error, to *coordinator) {
	p.sim.nats.send(p.process, to.process, func() { to.step(core.MapsReceived{Result: mapjob.Failure(job, why)}) })
}

// answer sends a job's results in parts, cut between maps or anywhere.
func (p *propagator) answer(job *mapjob.Job, level *graph.Level, to *coordinator) {
	s := p.sim
	parts, err := p.compute(job, level)
	if err != nil {
		p.fail(job, err, to)
		return
	}
	if data := slices.Concat(parts...); s.chance(0.7) {
		parts = slices.Collect(slices.Chunk(data, pick(s, 150, len(data), len(data))))
	}
	offset, received := 0, 0
	for i, part := range parts {
		result := mapjob.Result{Job: job.ID, Offset: offset, Data: part}
		offset += len(part)
		p.after(time.Duration(i)*ms, func() {
			s.nats.send(p.process, to.process, func() {
				arrived := result
				if s.Bug == FreshResults {
					arrived.Offset = max(arrived.Offset, received)
					received = arrived.Offset + len(part)
				}
				to.step(core.MapsReceived{Result: &arrived})
			})
		})
	}
}

// compute returns each of a job's maps, or why it can't.
func (p *propagator) compute(job *mapjob.Job, level *graph.Level) (maps [][]byte, err error) {
	if err := p.computer.Open(job, level); err != nil {
		return nil, err
	}
	for key := range job.Len() {
		maps = append(maps, p.computer.AppendMap(nil, key))
	}
	if p.defect == garbling {
		p.garble(maps)
	}
	return maps, nil
}

// garble makes one map malformed. One that is well formed and wrong could not be told.
func (p *propagator) garble(maps [][]byte) {
	s := p.sim
	i := s.rng.IntN(len(maps))
	switch s.rng.IntN(3) {
	case 0:
		binary.LittleEndian.PutUint32(maps[i], 1<<30) // its length
	case 1:
		maps[i] = []byte{5, 0, 0, 0, 0, 0, 0, 9, 9} // a tile cut short
	default:
		maps[i] = append([]byte{19, 0, 0, 0, 0, 0, 1}, make([]byte, 16)...) // a tile past the level's last
	}
}

// A pathfinder follows Redis with the real store.Replica.
type pathfinder struct {
	*process
	replica       store.Replica
	current       *snapshot.Snapshot
	reading, news bool
	answerer      *query.Answerer // made for the first path
}

func (s *sim) newPathfinder() *pathfinder {
	p := &pathfinder{process: s.newProcess("pathfinder")}
	if s.chance(0.8) { // the others parse the stored config and level, which is slow
		p.replica.Known = s.config
	}
	p.every(200*ms, func() { p.read(false) })
	p.every(membership.Interval, func() {
		heartbeat := membership.Heartbeat{Member: msg.Member{Role: msg.RolePathfinder}, Kernel: influence.Version}
		if p.current != nil {
			heartbeat.TickID = p.current.TickID
		}
		s.nats.heartbeat(p.process, heartbeat)
	})
	return p
}

func (p *pathfinder) read(news bool) {
	if p.reading {
		p.news = p.news || news
		return
	}
	p.reading, p.news = true, false
	p.sim.redis.catchUp(p.process, &p.replica, p.current, news, func(view store.View, err error) {
		if p.reading = false; err == nil {
			p.current = view.Snapshot
		}
		if p.news {
			p.read(true)
		}
	})
}

// findPaths answers the leader with the real query.Answerer, from whatever tick it then has, and perhaps only in part.
func (p *pathfinder) findPaths(queries []msg.PathQuery, reply func([]msg.PathAnswer, error)) {
	s := p.sim
	took := s.between(ms/10, pick(s, 2*ms, 2*ms, 200*ms))
	p.after(took, func() {
		if p.current == nil {
			reply(nil, msg.CodeNotReady)
			return
		}
		if p.answerer == nil {
			p.answerer = query.New(query.Options{})
		}
		p.answerer.Advance(p.current)
		answers := p.answerer.Path(context.Background(), p.current, p.clock(), queries[:pick(s, len(queries), len(queries), 1+s.rng.IntN(len(queries)))])
		for i := range answers {
			answers[i].Micros = float64(took.Microseconds()) / float64(len(answers)) // not this machine's, or no run would repeat
		}
		reply(answers, nil)
	})
}
