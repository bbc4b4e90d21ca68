package core

import (
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/testing/oracle"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	ms     = time.Millisecond
	period = 100 * ms
)

// A stage plays everything around one core. Redis answers at once unless told
// otherwise; jobs wait until the test answers them.
type stage struct {
	*testing.T
	core *Core
	now  time.Time

	view        store.View              // what a read of Redis gives
	slowRedis   bool                    // commits wait in commits
	cutOff      bool                    // no heartbeats arrive
	members     []*membership.Heartbeat // that heartbeat
	heartbeatAt time.Time
	session     uint64 // the client's, which it keeps alive if pinging
	pinging     bool
	seq         uint64

	commits []*Commit
	jobs    []SendJob
	asks    []AskPaths
	grounds map[string]*mapjob.Grounds // by worker
	acks    []msg.UpdateReply
	reports []msg.TickReport
	warns   int
	quit    error
}

func newStage(t *testing.T, ownerTimeout time.Duration) *stage {
	level := testlevel.Build(t, 2, testlevel.Rect(0, 200, 0, 2, 0))
	cfg, err := config.Parse("world.yaml", []byte("world: w\nfactions: {red: {}}\nprofiles: {p: {threat: {range: 5}}}\nroutes: {wary: {avoid: threat(all)}}\n"), level)
	if err != nil {
		t.Fatal(err)
	}
	s := &stage{T: t, now: time.Unix(1_800_000_000, 0), view: store.View{Behind: true}, grounds: map[string]*mapjob.Grounds{}}
	o := Options{ID: "me", Config: cfg}
	o.World.OwnerTimeout = ownerTimeout
	s.core, s.heartbeatAt = New(o, s.now), s.now
	return s
}

// leading returns a stage whose core leads, between two ticks, with a client that has a session.
func leading(t *testing.T, ownerTimeout time.Duration) *stage {
	s := newStage(t, ownerTimeout)
	s.until("it leads", 3*time.Second, s.core.Leading)
	s.step(UpdateReceived{Update: &msg.Update{Op: msg.OpHello, Owner: "game"}, ReplyTo: "ack"})
	s.session, s.pinging, s.acks = s.acks[0].Session, true, nil
	s.pass(period + period/2)
	return s
}

// stored returns another leader's tick.
func (s *stage) stored(epoch uint64, tick msg.Tick) *snapshot.Snapshot {
	stored := snapshot.New(s.core.Config)
	stored.Epoch, stored.Tick, stored.Leader, stored.Lineage = epoch, tick, "other", "old"
	return stored
}

func (s *stage) step(event Event) {
	for _, effect := range s.core.Step(event, s.now) {
		switch e := effect.(type) {
		case CatchUp:
			s.step(CaughtUp{View: s.view})
		case TakeLease:
			if s.view.Lease == "" {
				s.view.Lease = "me"
			}
			s.step(LeaseTaken{Mine: s.view.Lease == "me"})
		case ReleaseLease:
			if s.view.Lease == "me" {
				s.view.Lease = ""
			}
		case Continue:
			s.step(Continued{})
		case *Commit:
			if s.commits = append(s.commits, e); !s.slowRedis {
				s.answerCommit(nil)
			}
		case SendJob:
			s.jobs = append(s.jobs, e)
		case AskPaths:
			s.asks = append(s.asks, e)
		case Reply:
			if e.To == "ack" {
				s.acks = append(s.acks, e.UpdateReply)
			}
		case Warn:
			s.warns++
		case Quit:
			s.quit = e.Err
		}
	}
}

func (s *stage) answerCommit(err error) {
	c := s.commits[0]
	if s.commits = s.commits[1:]; err != nil {
		s.step(Committed{Err: err})
		return
	}
	s.view.Snapshot, s.view.Behind, s.reports = c.Next, false, append(s.reports, c.Report(0, s.now))
	for _, r := range c.Replies {
		s.acks = append(s.acks, r.UpdateReply)
	}
	s.step(Committed{})
}

// pass lets time go by, a millisecond at a time.
func (s *stage) pass(d time.Duration) {
	for range d / ms {
		s.now = s.now.Add(ms)
		if !s.now.Before(s.heartbeatAt) {
			s.heartbeatAt = s.now.Add(membership.Interval)
			s.heartbeat()
		}
		if s.pinging && !s.cutOff && s.now.UnixMilli()%200 == 0 {
			s.step(UpdateReceived{Update: &msg.Update{Op: msg.OpPing, Owner: "game", Session: s.session}})
		}
		if !s.core.NextWake(s.now).After(s.now) {
			s.step(TimerFired{})
		}
	}
}

func (s *stage) heartbeat() {
	if s.cutOff {
		return
	}
	s.step(HeartbeatReceived{Heartbeat: new(s.core.Heartbeat())})
	for _, heartbeat := range s.members {
		s.step(HeartbeatReceived{Heartbeat: heartbeat})
	}
}

// until passes time until something is so, and returns how long that took.
func (s *stage) until(what string, within time.Duration, done func() bool) (took time.Duration) {
	s.Helper()
	for ; !done(); took += ms {
		if took >= within {
			s.Fatalf("waited %v until %s", within, what)
		}
		s.pass(ms)
	}
	return took
}

func (s *stage) addWorker(id string, cores int) *membership.Heartbeat {
	heartbeat := &membership.Heartbeat{
		Member: msg.Member{ID: id, Role: msg.RolePropagator, Cores: cores},
		Kernel: influence.Version, Levels: []string{s.core.Config.Level.Hash()},
	}
	s.members = append(s.members, heartbeat)
	s.step(HeartbeatReceived{Heartbeat: heartbeat})
	return heartbeat
}

// upsert sends n new agents, each of which needs a map of its own.
func (s *stage) upsert(n int) {
	var agents []msg.Agent
	for range n {
		s.seq++
		agents = append(agents, msg.Agent{ID: msg.AgentID(s.seq), At: msg.Point{float64(2*s.seq) - 1, 0, 0.1}, Faction: "red", Profile: "p"})
	}
	u, _ := batch.Pack(agents, 0)
	u.Op, u.Owner, u.Session, u.Seq, u.Tick = msg.OpUpsert, "game", s.session, s.seq, s.core.Known().Tick
	s.step(UpdateReceived{Update: &u, ReplyTo: "ack"})
}

// takeJobs waits for jobs, and returns all that have been sent since the last call.
func (s *stage) takeJobs(within time.Duration) []SendJob {
	s.Helper()
	s.until("a job is sent", within, func() bool { return len(s.jobs) > 0 })
	jobs := s.jobs
	s.jobs = nil
	return jobs
}

func (s *stage) compute(j SendJob) *mapjob.Result {
	s.Helper()
	if s.grounds[j.Worker] == nil {
		s.grounds[j.Worker] = mapjob.NewGrounds(s.core.Config.Level)
	}
	level, err := s.grounds[j.Worker].Take(j.Job)
	if err != nil {
		return mapjob.Failure(j.Job, err)
	}
	data, err := new(mapjob.Computer).AppendMaps(nil, j.Job, level)
	if err != nil {
		s.Fatal(err)
	}
	return &mapjob.Result{Job: j.Job.ID, Data: data}
}

func (s *stage) answer(j SendJob) { s.step(MapsReceived{Result: s.compute(j)}) }

// expectAck waits for one acknowledgement, and checks the tick that it names.
func (s *stage) expectAck(agents int) {
	s.Helper()
	s.until("the update is answered", period, func() bool { return len(s.acks) > 0 })
	known := s.core.Known()
	want, err := oracle.Of(known)
	if len(s.acks) != 1 || s.acks[0].Error != nil || s.acks[0].Tick != known.Tick || known.Agents.Count != agents || err != nil || want != known.Checksum() {
		s.Fatalf("replies %+v; tick %d has %d agents and checksum %s, want %s (%v)", s.acks, known.Tick, known.Agents.Count, known.Checksum(), want, err)
	}
	s.acks = nil
}
