package sim

import (
	"fmt"
	"maps"
	"strconv"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/partition"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/testing/oracle"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// staleAfter is how old a copy of a request about instances can be. A coordinator that has been deaf for longer passes none on.
const staleAfter = 500 * ms

// A tenant is the only client of one instance. It makes one call at a time, until that is answered, so it knows what the instance must hold.
type tenant struct {
	*process
	realm *realm
	id    string

	exists, mortal bool // mortal: it has a time to live
	incarnation    string
	agents         map[msg.AgentID]msg.Point // those with no owner
	tick           msg.Tick
	seq            uint64
	calls, lives   int
	callBegan      time.Duration // or never
}

func (r *realm) newTenant(id string) *tenant {
	t := &tenant{process: r.newProcess("tenant"), realm: r, id: id, callBegan: never, agents: map[msg.AgentID]msg.Point{}}
	t.after(time.Second, t.act)
	return t
}

func (t *tenant) act() {
	s := t.sim
	switch {
	case s.healed:
	case t.mortal:
		t.change(msg.InstanceChange{ID: t.id, Remove: true})
	case s.chance(0.1):
		t.update(msg.Update{Op: msg.OpPing}, nil)
	case !t.exists:
		t.change(msg.InstanceChange{ID: t.id})
	case s.chance(0.1):
		t.change(msg.InstanceChange{ID: t.id, Remove: true})
	case s.chance(0.1):
		t.haunt()
	case len(t.agents) == 0 && s.chance(0.2):
		t.change(msg.InstanceChange{ID: t.id, TTLMS: 300})
	default:
		agent := t.agent(msg.AgentID(1 + s.rng.IntN(4)))
		u, _ := batch.Pack([]msg.Agent{agent}, 0)
		u.Op = msg.OpPut
		t.update(u, func(msg.UpdateReply) {
			t.agents[agent.ID] = agent.At
			t.next()
		})
	}
}

func (t *tenant) agent(id msg.AgentID) msg.Agent {
	return msg.Agent{ID: id, At: msg.Point{float64(1 + t.sim.rng.IntN(6)), 0, float64(1 + t.sim.rng.IntN(10))}, Faction: "red", Profile: pick(t.sim, "soldier", "guard")}
}

// haunt adds an owned agent, whose owner then falls silent.
func (t *tenant) haunt() {
	t.update(msg.Update{Op: msg.OpHello}, func(hello msg.UpdateReply) {
		u, _ := batch.Pack([]msg.Agent{t.agent(100)}, 0)
		u.Op, u.Session = msg.OpUpsert, hello.Session
		t.update(u, nil)
	})
}

func (t *tenant) next() {
	pause := pick(t.sim, ms, 100*ms, 1500*ms)
	t.after(t.sim.between(0, pause), t.act)
}

// call tries something until it says that it is done.
func (t *tenant) call(try func(h *host, done func() bool)) {
	t.calls++
	t.callBegan = t.sim.now
	mine := t.calls
	var again func()
	again = func() {
		if t.calls != mine || t.callBegan == never {
			return
		}
		if h := t.realm.route(msg.PartitionOf(t.id)); h != nil {
			try(h, func() bool {
				first := t.calls == mine && t.callBegan != never
				if first {
					t.callBegan = never
				}
				return first
			})
		}
		t.after(250*ms, again)
	}
	again()
}

func (t *tenant) change(c msg.InstanceChange) {
	s, request := t.sim, &msg.InstancesRequest{Key: fmt.Sprint(t.id, t.calls), Changes: []msg.InstanceChange{c}}
	s.note("%s asks for %+v", t.id, c)
	t.call(func(h *host, done func() bool) {
		sent := s.now
		s.nats.send(t.process, h.process, func() {
			if s.now-sent > staleAfter {
				return
			}
			if s.Bug == FreshUpdates {
				request = &msg.InstancesRequest{Changes: request.Changes}
			}
			h.table.Ask(msg.PartitionOf(t.id), request, func(reply msg.InstancesReply) {
				s.nats.send(h.process, t.process, func() {
					if reply.Error == nil && done() {
						t.changed(c)
					}
				})
			}, h.clock())
		})
	})
}

func (t *tenant) changed(c msg.InstanceChange) {
	s := t.sim
	s.note("%s has %+v", t.id, c)
	if s.count(fmt.Sprintf("instance changed, remove %v", c.Remove)); !t.exists || c.Remove {
		t.incarnation, t.agents, t.lives = "", map[msg.AgentID]msg.Point{}, t.lives+1
	}
	if t.exists, t.mortal = !c.Remove, c.TTLMS > 0; t.mortal {
		t.after(pick(s, 100*ms, 4*time.Second), t.act)
		return
	}
	t.update(msg.Update{Op: msg.OpPing}, nil)
}

func (t *tenant) update(u msg.Update, then func(msg.UpdateReply)) {
	s, life := t.sim, t.lives
	t.seq++
	u.V, u.Owner, u.Seq, u.Tick = msg.Version, "tenant", t.seq, t.tick
	t.call(func(h *host, done func() bool) {
		reply := func(r msg.UpdateReply) {
			s.nats.send(h.process, t.process, func() {
				passing := r.Error != nil && (r.Error.Code == msg.CodeNotReady || r.Error.Code == msg.CodeUnavailable)
				if !passing && done() {
					t.updated(&u, r, then)
				}
			})
		}
		s.nats.send(t.process, h.process, func() {
			if life != t.lives {
				return // it would land in the next instance of that id, and nobody could tell it from a new one
			}
			h.table.Find(t.id, func(found partition.Runner, why *msg.Error) {
				in, _ := found.(*runner)
				if in == nil {
					reply(msg.UpdateReply{Error: why})
					return
				}
				in.served++
				in.replies[strconv.Itoa(in.served)] = reply
				in.Post(core.UpdateReceived{Update: &u, ReplyTo: strconv.Itoa(in.served)})
			}, h.clock())
		})
	})
}

func (t *tenant) updated(u *msg.Update, reply msg.UpdateReply, then func(msg.UpdateReply)) {
	s, strict := t.sim, !t.realm.mayLose
	gone := reply.Error != nil && reply.Error.Code == msg.CodeNoInstance
	incarnation := msg.Incarnation(reply.Lineage)
	switch {
	case !strict:
	case gone && t.exists:
		s.fail(Acknowledged, "%s is gone", t.id)
	case !gone && !t.exists:
		s.fail(StayRemoved, "%s answers: %+v", t.id, reply)
	case !gone && (incarnation != reply.Lineage || t.incarnation != "" && incarnation != t.incarnation):
		s.fail(Acknowledged, "%s was %s, and is %s", t.id, t.incarnation, reply.Lineage)
	case !gone && t.incarnation != "" && reply.Tick < t.tick:
		s.fail(WholeTicks, "%s goes back from tick %d to %d", t.id, t.tick, reply.Tick)
	}
	if incarnation != reply.Lineage {
		s.count("instance's loss reported")
	}
	t.exists, t.incarnation, t.tick = !gone, incarnation, reply.Tick
	if reply.Error == nil && len(reply.Refused) == 0 && then != nil {
		then(reply)
		return
	}
	if reply.Error == nil && u.Op == msg.OpUpsert {
		s.count("instance has an owned agent")
	}
	t.next()
}

// unsettled compares what Redis has with what the tenant knows, once nothing happens.
func (t *tenant) unsettled() (Promise, string) {
	r := t.realm
	stored := r.partition(msg.PartitionOf(t.id)).instances[t.id]
	switch {
	case t.callBegan != never:
		return Progress, " has a call unanswered"
	case stored == nil && t.mortal:
		r.count("instance expired")
		return "", ""
	case stored == nil && t.exists && !r.mayLose:
		return Acknowledged, " is not in Redis"
	case stored == nil:
		return "", ""
	case (!t.exists || t.mortal) && !r.mayLose:
		return StayRemoved, " is still in Redis"
	case stored.tick.Config.Hash != r.config.Hash || stored.tick.Config.Level != r.config.Level:
		return Progress, " has not moved to the new config"
	case len(stored.tick.Owners) > 0:
		return NoGhosts, " still has an owner"
	}
	if want, err := oracle.Of(stored.tick); err != nil || stored.tick.Checksum() != want {
		return SameLayers, " is not the sum of its agents"
	}
	held := map[msg.AgentID]msg.Point{}
	for _, a := range stored.tick.PublicAgents() {
		held[a.ID] = a.At
	}
	if !maps.Equal(held, t.agents) && !r.mayLose {
		return Acknowledged, fmt.Sprintf(" holds %v, and not %v", held, t.agents)
	}
	return "", ""
}
