package sim

import (
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A client speaks the update protocol as pkg/client does, except that it never
// gives a call up, and restores only its agents.
type client struct {
	*process
	writer  uint64
	tick    msg.Tick
	lineage string

	session   *session // nil before the first
	restoring bool
	held      []func() // calls that wait for the restore
	leaving   bool     // it has said bye

	calls  []*call          // by sequence number, from 1
	mirror [numAgents]*call // what last wrote each agent that it thinks it owns
	open   int              // calls not yet answered
	// troubled is the last time at which it may have been silent through no
	// fault of the leader or of NATS as a whole.
	troubled time.Duration
}

type session struct {
	id      uint64
	lineage string
	ended   bool
}

// A call is one update, however many copies of it are sent.
type call struct {
	client *client
	op     msg.Op
	seq    uint64
	agents []msg.Agent // only the ids, for a removal
	ground *msg.Update // in place of agents; it has one row
	keys   []key       // by row

	tick           msg.Tick
	first, session *session // at its making, and now
	made, answered time.Duration
	refusals       []msg.Code // by row, once answered
	// It was sent again with a later tick: after a conflict, or as a new update after being stale.
	retried, restamped bool
	restores           bool
	done               func()
}

func (k *call) owned() bool {
	return k.op == msg.OpUpsert || k.op == msg.OpClaim || k.ground != nil && batch.NeedsSession(k.ground)
}

func (s *sim) newClient() *client {
	c := &client{process: s.newProcess("client")}
	c.writer = xxhash.Sum64String(c.id)
	s.clients = append(s.clients, c)
	c.hello(c.play)
	return c
}

func (c *client) hello(then func()) {
	c.send(msg.Update{Op: msg.OpHello}, nil, nil, nil, func(reply msg.UpdateReply, _ int) {
		current := &session{id: reply.Session, lineage: reply.Lineage}
		c.session = current
		gap := min(time.Duration(reply.OwnerTimeoutMS)*ms/5, time.Second)
		var ping func()
		ping = func() {
			if !current.ended && !c.leaving {
				c.publish(&msg.Update{Op: msg.OpPing, Session: current.id}, request{reply: func(r msg.UpdateReply) { c.hear(&r, current) }})
				c.after(gap, ping)
			}
		}
		c.after(gap, ping)
		then()
	})
}

// publish sends one copy to each coordinator that listens, and reports whether any does.
func (c *client) publish(u *msg.Update, r request) (heard bool) {
	s := c.sim
	u.V, u.Owner, r.from = msg.Version, c.id, c.process
	for _, to := range s.coordinators {
		if !to.subscribed || to.dead || !s.nats.reaches(to.process) || !s.nats.reaches(c.process) {
			continue
		}
		heard = true
		copies := 0
		lucky := s.nats.send(c.process, to.process, func() {
			arrived := *u
			if copies++; copies > 1 && s.Bug == FreshUpdates {
				arrived.Tick = to.core.Known().Tick
			}
			to.take(&arrived, &r)
		})
		if !lucky {
			c.troubled = max(c.troubled, s.now)
		}
	}
	return heard
}

// send sends an update, unchanged, until it is answered. done also gets the
// number of copies that may have been applied.
func (c *client) send(u msg.Update, k *call, rows []int, during *session, done func(reply msg.UpdateReply, copies int)) {
	wait, backoff := time.Second, 10*ms
	if k == nil {
		wait = 250 * ms
	}
	answered, copies, timer := false, 0, 0
	var try func()
	tryAfter := func(delay time.Duration) {
		timer++
		mine := timer
		c.after(delay, func() {
			if !answered && timer == mine {
				try()
			}
		})
	}
	refused := func() {
		copies--
		tryAfter(c.sim.between(backoff/2, backoff))
		backoff = min(2*backoff, 250*ms)
	}
	try = func() {
		copies++
		heard := c.publish(&u, request{call: k, rows: rows, reply: func(reply msg.UpdateReply) {
			switch code := codeOf(&reply); {
			case answered:
			case code == msg.CodeNotReady || code == msg.CodeUnavailable || code == msg.CodeOverloaded:
				refused()
			default:
				answered = true
				c.hear(&reply, during)
				done(reply, copies)
			}
		}})
		if heard {
			tryAfter(wait)
		} else {
			refused()
		}
	}
	try()
}

func codeOf(reply *msg.UpdateReply) msg.Code {
	if reply.Error == nil {
		return ""
	}
	return reply.Error.Code
}

// hear learns a reply's tick, and whether the session that it was sent in has ended.
func (c *client) hear(reply *msg.UpdateReply, during *session) {
	if reply.Lineage != "" && reply.Lineage != c.lineage || codeOf(reply) == msg.CodeStale {
		c.tick, c.lineage = reply.Tick, reply.Lineage
	}
	c.tick = max(c.tick, reply.Tick)
	if during == nil || during.ended || c.leaving {
		return
	}
	if codeOf(reply) == msg.CodeUnknownOwner || reply.Lineage != "" && reply.Lineage != during.lineage {
		during.ended = true
		c.restore()
	}
}

// restore starts a new session and sends the mirror's agents again.
func (c *client) restore() {
	c.sim.count("agents restored")
	c.sim.note("%s has lost its session", c.id)
	c.restoring = true
	c.hello(func() {
		restored := c.session
		k := &call{op: msg.OpUpsert, restores: true, done: func() {
			if !restored.ended {
				held := c.held
				c.restoring, c.held = false, nil
				for _, resume := range held {
					resume()
				}
			}
		}}
		for id, last := range c.mirror {
			if last == nil {
				continue
			}
			agent := last.agents[slices.Index(last.keys, key(id))]
			if agent.TTL != 0 {
				if agent.TTL -= c.sim.now - last.made; agent.TTL <= 0 {
					c.mirror[id] = nil
					continue
				}
			}
			k.agents = append(k.agents, agent)
		}
		if len(k.agents) == 0 {
			k.done()
			return
		}
		c.launch(k)
	})
}

// start makes a call. All but an upsert first ask for the present tick.
func (c *client) start(k *call) {
	if k.op == msg.OpUpsert {
		c.launch(k)
		return
	}
	c.open++
	c.send(msg.Update{Op: msg.OpPing}, nil, nil, nil, func(msg.UpdateReply, int) {
		c.open--
		c.launch(k)
	})
}

func (c *client) launch(k *call) {
	s := c.sim
	c.calls = append(c.calls, k)
	k.client, k.seq, k.tick, k.first, k.session = c, uint64(len(c.calls)), c.tick, c.session, c.session
	k.made, k.answered = s.now, never
	for _, agent := range k.agents {
		k.keys = append(k.keys, key(agent.ID))
		if c.mirror[agent.ID] = nil; k.owned() {
			c.mirror[agent.ID] = k
		}
	}
	if k.ground != nil {
		k.keys = []key{groundKey(batch.Ground(k.ground, 0).Name)}
	}
	k.refusals = make([]msg.Code, len(k.keys))
	rows := make([]int, len(k.keys))
	for i := range rows {
		rows[i] = i
	}
	s.note("%v of %v at tick %d", k, k.keys, k.tick)
	c.open++
	c.deliver(k, rows, k.op == msg.OpUpsert)
}

// deliver sends some of a call's rows until they are acknowledged. If mayRetry,
// and no other copy can have been applied, rows in conflict get one more try.
func (c *client) deliver(k *call, rows []int, mayRetry bool) {
	c.send(k.update(rows), k, rows, k.session, func(reply msg.UpdateReply, copies int) {
		mayRetry = mayRetry && copies == 1
		switch code := codeOf(&reply); {
		case code == msg.CodeStale:
			c.sim.count("update stale")
			k.tick, k.restamped = reply.Tick, true
			c.deliver(k, c.stillWanted(k, rows), mayRetry)
		case code == msg.CodeUnknownOwner && (k.restores || c.leaving):
			c.settle(k)
		case code == msg.CodeUnknownOwner:
			c.whenRestored(func() {
				k.session = c.session
				c.deliver(k, c.stillWanted(k, rows), mayRetry)
			})
		case code != "":
			c.sim.fail(NotSilent, "%v is refused whole: %v", k, reply.Error)
		default:
			var conflicts []int
			for i, code := range refusalsOf(&reply, len(rows)) {
				if k.refusals[rows[i]] = code; code == msg.CodeConflict {
					conflicts = append(conflicts, rows[i])
				}
			}
			if !mayRetry || conflicts == nil {
				c.settle(k)
				return
			}
			k.tick, k.retried = reply.Tick, true
			c.deliver(k, slices.DeleteFunc(conflicts, func(row int) bool { return c.mirror[k.keys[row]] != k }), false)
		}
	})
}

func (c *client) whenRestored(resume func()) {
	if c.restoring {
		c.held = append(c.held, resume)
	} else {
		resume()
	}
}

// stillWanted leaves out the rows whose keys a later call has removed.
func (c *client) stillWanted(k *call, rows []int) []int {
	return slices.DeleteFunc(slices.Clone(rows), func(row int) bool {
		return slices.ContainsFunc(c.calls[k.seq:], func(later *call) bool {
			return later.removes() && slices.Contains(later.keys, k.keys[row])
		})
	})
}

func (c *client) settle(k *call) {
	c.open--
	k.answered = c.sim.now
	c.sim.note("%v is answered: %q", k, k.refusals)
	for row, code := range k.refusals {
		if id := k.keys[row]; code != "" && k.owned() && k.ground == nil && c.mirror[id] != nil && c.mirror[id].seq <= k.seq {
			c.mirror[id] = nil
		}
	}
	if k.done != nil {
		k.done()
	}
}

// refusalsOf returns the code with which a reply refuses each row, or "".
func refusalsOf(reply *msg.UpdateReply, rows int) []msg.Code {
	codes := make([]msg.Code, rows)
	for _, group := range reply.Refused {
		for _, row := range batch.Rows(group, rows) {
			codes[row] = group.Code
		}
	}
	return codes
}
