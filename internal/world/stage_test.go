package world_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/testing/oracle"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const worldFile = `
world: test
factions: {blue: {}, red: {}}
profiles:
  soldier: {threat: {range: 6}}
gates:
  door: {min: [12, 0, 0], max: [13, 3, 4]}
`

const ownerTimeout = 10 * time.Second

// A stage drives a world, as a rule on a corridor 100 m long, and checks each tick's sums.
type stage struct {
	*testing.T
	world    *world.World
	cache    *mapcache.Cache
	computer mapjob.Computer
	level    *graph.Level
	now      time.Time
	last     *snapshot.Snapshot
	sessions map[string]uint64
	computed int   // maps, in the last tick
	supplied int   // maps, in all
	refused  error // why the last tick gave up a reload

	options    world.Options
	cacheBytes int64 // of a new leader
	unchecked  bool  // ticks are not summed from scratch
}

func newStage(t *testing.T, o world.Options) *stage {
	return newStageOn(t, testlevel.Build(t, 2, testlevel.Rect(0, 100, 0, 4, 0)), worldFile, o)
}

func newStageOn(t *testing.T, level *graph.Level, file string, o world.Options) *stage {
	o.OwnerTimeout = ownerTimeout
	s := &stage{T: t, now: time.Unix(1_800_000_000, 0), sessions: map[string]uint64{}, level: level, options: o, cacheBytes: 1 << 20}
	s.cache, s.last = mapcache.New(s.cacheBytes), snapshot.New(s.parse(file))
	s.world = world.Resume(s.last, s.last.Head, s.cache, s.now, o)
	s.hello("a")
	s.hello("b")
	s.tick()
	return s
}

func (s *stage) parse(file string) *config.Config {
	s.Helper()
	cfg, err := config.Parse("world.yaml", []byte(file), s.level)
	if err != nil {
		s.Fatal(err)
	}
	return cfg
}

// takeOver goes on from the last tick as a new leader would, with no maps.
func (s *stage) takeOver() {
	head := s.last.Head
	head.Epoch++
	s.cache = mapcache.New(s.cacheBytes)
	s.world = world.Resume(s.last, head, s.cache, s.now, s.options)
}

func (s *stage) hello(owner string) {
	s.sessions[owner] = s.submit(&msg.Update{Op: msg.OpHello, Owner: owner}).Session
}

func (s *stage) submit(u *msg.Update) *msg.UpdateReply { return s.world.Submit(u, u.Owner, s.now) }

func soldier(id msg.AgentID, x float64) msg.Agent {
	return msg.Agent{ID: id, At: msg.Point{x, 0, 2}, Faction: "red", Profile: "soldier"}
}

// update makes an update, stamped with the last tick.
func (s *stage) update(owner string, op msg.Op, seq uint64, agents ...msg.Agent) *msg.Update {
	u, _ := batch.Pack(agents, 0)
	if op == msg.OpRemove {
		u = msg.Update{IDs: u.IDs}
	}
	u.Op, u.Owner, u.Session, u.Seq, u.Tick = op, owner, s.sessions[owner], seq, s.last.Tick
	return &u
}

func (s *stage) gates(owner string, seq uint64, changes ...msg.GateChange) *msg.Update {
	return &msg.Update{Op: msg.OpGates, Owner: owner, Seq: seq, Tick: s.last.Tick, Gates: changes}
}

// tick makes a tick with every map supplied.
func (s *stage) tick() []world.Reply {
	s.Helper()
	for s.cache.Missing(mapcache.Background) > 0 {
		s.supply(mapcache.Background)
	}
	return s.hurry()
}

// hurry makes a tick with only the maps that updates wait for.
func (s *stage) hurry() []world.Reply {
	s.Helper()
	s.world.Begin(s.now)
	for s.computed = 0; s.cache.Missing(mapcache.Urgent) > 0; s.world.Advance() {
		for s.cache.Missing(mapcache.Urgent) > 0 {
			s.supply(mapcache.Urgent)
		}
	}
	return s.finish()
}

// starve makes a tick with no map supplied.
func (s *stage) starve() []world.Reply {
	s.Helper()
	s.world.Begin(s.now)
	return s.finish()
}

func (s *stage) supply(p mapcache.Priority) { s.feed(s.cache.Take(p, mapjob.MaxKeys)) }

func (s *stage) feed(job *mapcache.Shard) {
	s.Helper()
	data, err := s.computer.AppendMaps(nil, &job.Job, job.Level)
	if err == nil {
		_, err = s.cache.Feed(job, 0, data)
	}
	if err != nil {
		s.Fatal(err)
	}
	s.computed, s.supplied = s.computed+job.Job.Len(), s.supplied+job.Job.Len()
}

func (s *stage) finish() []world.Reply {
	s.Helper()
	made := s.world.Finish(s.now)
	s.last, s.refused = made.Snapshot, made.Refused
	if s.unchecked {
		return made.Replies
	}
	if want, err := oracle.Of(s.last); err != nil || want != s.last.Checksum() {
		s.Fatalf("tick %d differs from the sum from scratch (%v)", s.last.Tick, err)
	}
	return made.Replies
}

// send has an update answered, and checks the code of each of its first rows; "" accepts.
func (s *stage) send(u *msg.Update, want ...msg.Code) msg.Ack {
	s.Helper()
	reply := s.submit(u)
	if reply == nil {
		replies := s.tick()
		if len(replies) == 0 {
			s.Fatal("the update has no reply")
		}
		reply = &replies[len(replies)-1].UpdateReply
	}
	var ack msg.Ack
	got := make([]msg.Code, max(u.Len(), batch.GroundLen(u), 1))
	batch.Merge(&ack, reply, 0, len(got))
	for _, e := range ack.Errors {
		got[e.Row] = e.Code
	}
	if want = append(want, make([]msg.Code, len(got)-len(want))...); !slices.Equal(got, want) {
		s.Fatalf("%s's %s %d gets codes %q, want %q", u.Owner, u.Op, u.Seq, got, want)
	}
	return ack
}

// expect checks the last tick's agents, each written as id@x.
func (s *stage) expect(want ...string) {
	s.Helper()
	var got []string
	for _, agent := range s.last.PublicAgents() {
		got = append(got, fmt.Sprint(agent.ID, "@", agent.At[0]))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		s.Fatalf("tick %d has agents %v, want %v", s.last.Tick, got, want)
	}
}
