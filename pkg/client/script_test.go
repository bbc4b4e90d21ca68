package client_test

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/cluster/embedded"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const subjects = msg.Subjects("w")

// A stage is a NATS server on which a test plays the services.
type stage struct {
	tb   testing.TB
	url  string
	conn *nats.Conn
}

// newStage starts a server with that payload limit, or the default if it is 0.
func newStage(tb testing.TB, maxPayload int32) *stage {
	tb.Helper()
	s, err := embedded.NATSWith("", &server.Options{MaxPayload: maxPayload})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(s.Close)
	conn, err := nats.Connect(s.URL())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(conn.Close)
	return &stage{tb, s.URL(), conn}
}

func (s *stage) connect(o client.Options) *client.Client {
	s.tb.Helper()
	o.URL, o.World, o.Timeout = s.url, string(subjects), time.Minute
	c, err := client.Connect(context.Background(), o)
	if err != nil {
		s.tb.Fatal(err)
	}
	s.tb.Cleanup(func() { _ = c.Close() })
	return c
}

// answer replies to each request on a subject, one at a time, with what script returns, unless that is nil.
func answer[In, Out any](s *stage, subject string, script func(*In) *Out) {
	s.tb.Helper()
	_, err := s.conn.Subscribe(subject, func(m *nats.Msg) {
		var in In
		if err := msg.Decode(m.Data, &in); err != nil {
			s.tb.Error(err)
		} else if out := script(&in); out != nil {
			data, _ := msg.Encode(out)
			_ = m.Respond(data)
		}
	})
	if err != nil || s.conn.Flush() != nil {
		s.tb.Fatal("cannot subscribe", err)
	}
}

// A coordinator accepts every update in session, unless its script says otherwise.
type coordinator struct {
	sync.Mutex
	tick    msg.Tick
	lineage string
	session uint64
	// script sees each update first. It may change the reply, and returns false to drop it.
	script func(u *msg.Update, reply *msg.UpdateReply) bool
	heard  []*msg.Update
}

func (s *stage) coordinator(script func(*msg.Update, *msg.UpdateReply) bool) *coordinator {
	c := &coordinator{tick: 100, lineage: "first", session: 1, script: script}
	answer(s, subjects.Update(), func(u *msg.Update) *msg.UpdateReply {
		c.Lock()
		defer c.Unlock()
		reply := &msg.UpdateReply{V: msg.Version, Tick: c.tick, Lineage: c.lineage, Error: batch.Check(u)}
		if u.Op == msg.OpHello {
			reply.Session, reply.OwnerTimeoutMS = c.session, 100
		} else if u.Session != 0 && u.Session != c.session {
			reply.Error = msg.Errorf(msg.CodeUnknownOwner, "who?")
		}
		c.heard = append(c.heard, u)
		if c.script != nil && !c.script(u, reply) {
			return nil
		}
		return reply
	})
	return c
}

func (c *coordinator) change(f func()) {
	c.Lock()
	defer c.Unlock()
	f()
}

// got returns the updates of one operation, in order of arrival.
func (c *coordinator) got(op msg.Op) []*msg.Update {
	c.Lock()
	defer c.Unlock()
	return slices.DeleteFunc(slices.Clone(c.heard), func(u *msg.Update) bool { return u.Op != op })
}

// refuse refuses the rows of u that are about the given agents.
func refuse(u *msg.Update, reply *msg.UpdateReply, code msg.Code, agents ...msg.AgentID) {
	group := msg.RowGroup{Code: code, Message: string(code)}
	for row, id := range ids(u) {
		if slices.Contains(agents, id) {
			group.Rows = binary.LittleEndian.AppendUint32(group.Rows, uint32(row))
		}
	}
	if group.Rows != nil {
		reply.Refused = append(reply.Refused, group)
	}
}

func ids(u *msg.Update) []msg.AgentID {
	var list []msg.AgentID
	for row := range u.Len() {
		list = append(list, u.ID(row))
	}
	return list
}

// soldiers returns agents with the ids from first to last, each at x = its id.
func soldiers(first, last int) []msg.Agent {
	var agents []msg.Agent
	for id := first; id <= last; id++ {
		agents = append(agents, msg.Agent{ID: msg.AgentID(id), At: msg.Point{float64(id % 1000)}, Faction: "red", Profile: "soldier"})
	}
	return agents
}

// accepted returns a check that an update went through with no row refused.
func accepted(tb testing.TB) func(msg.Ack, error) msg.Ack {
	return func(ack msg.Ack, err error) msg.Ack {
		tb.Helper()
		if err != nil || ack.Refused > 0 {
			tb.Fatalf("got %+v, %v", ack, err)
		}
		return ack
	}
}
