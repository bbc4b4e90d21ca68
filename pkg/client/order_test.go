package client_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/protocol/frames"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestAnOrderThatOvertakesItsAgentIsSentAgain(t *testing.T) {
	t.Parallel()
	s := newStage(t, 0)
	added, overtaken := false, false
	s.coordinator(func(u *msg.Update, reply *msg.UpdateReply) bool {
		switch {
		case u.Op == msg.OpUpsert && !overtaken:
			reply.Error = msg.Errorf(msg.CodeOverloaded, "later")
		case u.Op == msg.OpUpsert:
			added = true
		case u.Op == msg.OpOrders && !added:
			overtaken = true
			refuse(u, reply, msg.CodeUnknownAgent, 1, 9)
		case u.Op == msg.OpOrders:
			refuse(u, reply, msg.CodeUnknownAgent, 9)
		}
		return true
	})
	c := s.connect(client.Options{})
	c.StartUpsert(t.Context(), soldiers(1, 1))
	if ack, err := c.Order(t.Context(), []msg.Order{{ID: 9}, {ID: 1}}); err != nil || ack.Accepted != 1 || ack.Errors[0].Row != 0 || ack.Errors[0].Code != msg.CodeUnknownAgent {
		t.Fatalf("got %+v, %v", ack, err)
	}
}

func TestARestoreGivesTheLastOrdersThatWereAccepted(t *testing.T) {
	t.Parallel()
	s := newStage(t, 0)
	world := s.coordinator(func(u *msg.Update, reply *msg.UpdateReply) bool {
		if slices.Contains(u.Routes, "typo") {
			refuse(u, reply, msg.CodeUnknownName, 1)
		}
		return true
	})
	restores := make(chan client.Restore, 1)
	c := s.connect(client.Options{OnRestore: func(r client.Restore) { restores <- r }})
	accepted(t)(c.Upsert(t.Context(), soldiers(1, 4)))
	accepted(t)(c.Order(t.Context(), []msg.Order{{ID: 1, Tag: 11}, {ID: 2, Tag: 12}, {ID: 3, Tag: 13}, {ID: 4, Tag: 14}, {ID: 77}}))
	must(c.Order(t.Context(), []msg.Order{{ID: 1, Route: "typo"}}))
	accepted(t)(c.Order(t.Context(), []msg.Order{{ID: 2, Kind: msg.OrderRelease}, {ID: 3, Kind: msg.OrderStop, Tag: 23}}))
	accepted(t)(c.Remove(t.Context(), []msg.AgentID{4}))
	accepted(t)(c.Upsert(t.Context(), soldiers(5, 5))) // in 4's place

	world.change(func() { world.session++ })
	report, sent := <-restores, world.got(msg.OpOrders)
	var tags []uint32
	for u, row := sent[len(sent)-1], 0; row < u.Len(); row++ {
		var o msg.Order
		if err := batch.ReadOrder(u, row, &o); err != nil {
			t.Fatal(err)
		}
		tags = append(tags, o.Tag)
	}
	if report.RestoredOrders != 2 || !slices.Equal(tags, []uint32{11, 23}) {
		t.Errorf("restored the orders %v, and reported %+v", tags, report)
	}
}

func TestAFrameBeginsAgainIfItsPathfinderGoes(t *testing.T) {
	t.Parallel()
	s := newStage(t, 0)
	var tick atomic.Uint64
	page := func(r *msg.Request[msg.FramePageQuery]) *msg.Response[msg.FramePage] {
		var page msg.FramePage
		if r.Queries[0].Page == nil {
			page.Bookmark.Tick, page.Next, page.Host = msg.Tick(tick.Add(1)), new(msg.FrameCursor), "here"
			if page.Bookmark.Tick == 1 {
				page.Host = "gone"
			}
		}
		frames.NewWriter(&page, 100, 1).Mover(&msg.Mover{ID: msg.AgentID(page.Bookmark.Tick)})
		return &msg.Response[msg.FramePage]{V: msg.Version, Answers: []msg.FramePage{page}}
	}
	answer(s, subjects.Query(msg.QueryFrame), page)
	answer(s, subjects.Frame("here"), page)
	var f msg.Frame
	testenv.Check(t, s.connect(client.Options{}).PollFrame(t.Context(), msg.FrameQuery{}, &f))
	if f.Tick < 2 || !slices.Equal(f.Movers, []msg.Mover{{ID: msg.AgentID(f.Tick)}, {}}) {
		t.Errorf("got %+v", f)
	}
}

// ranks returns agents 1 to n in ranks 1.2 apart, and orders that move each 3 along x.
func ranks(n int) (agents []msg.Agent, orders []msg.Order) {
	agents = soldiers(1, n)
	for i := range agents {
		agents[i].At = msg.Point{1 + 1.25*float64(i/20), 0, 1 + 1.25*float64(i%20)}
		orders = append(orders, msg.Order{ID: agents[i].ID, To: msg.Point{agents[i].At[0] + 3, 0, agents[i].At[2]}, Within: 0.5, Tag: 7})
	}
	return agents, orders
}

func TestFramesOfManyPagesAddUpToTheWorld(t *testing.T) {
	t.Parallel()
	s := newStage(t, 8<<10)
	cluster := must(standalone.Start(t.Context(), standalone.Options{World: field("field"), NATS: bus.Options{URL: s.url}}))
	t.Cleanup(cluster.Close)
	options := client.Options{URL: s.url, World: "field"}
	c, other := join(t, options), join(t, options)
	agents, orders := ranks(400)
	for i := range agents {
		agents[i].Strength = new(0.0) // a propagator's job would not fit these messages
	}
	c.StartUpsert(t.Context(), agents)
	accepted(t)(c.Order(t.Context(), orders))
	if ack := must(other.Order(t.Context(), orders[:1])); ack.Refused != 1 || ack.Errors[0].Code != msg.CodeNotOwner {
		t.Errorf("another client's order: %+v", ack)
	}

	var f msg.Frame
	at, arrivals := map[msg.AgentID]msg.Point{}, map[msg.AgentID]int{}
	for len(arrivals) < len(agents) || len(f.Movers) > 0 {
		before := f.Tick
		if err := c.WaitFrame(t.Context(), msg.FrameQuery{}, &f); err != nil || f.Missed || f.Tick <= before || f.Tick > 3000 {
			t.Fatalf("tick %d after %d, with %d arrivals: %v", f.Tick, before, len(arrivals), err)
		}
		for _, m := range f.Movers {
			at[m.ID] = m.At
		}
		for _, e := range f.Events {
			if arrivals[e.Agent]++; e.Kind != msg.MoveArrived || e.Tag != 7 || arrivals[e.Agent] > 1 {
				t.Fatalf("event %+v", e)
			}
		}
	}
	var mine, all msg.Frame
	testenv.Check(t, other.PollFrame(t.Context(), msg.FrameQuery{}, &mine))
	testenv.Check(t, other.PollFrame(t.Context(), msg.FrameQuery{View: msg.View{Everyone: true}}, &all))
	if len(mine.Movers) != 0 || len(all.Movers) != len(agents) || slices.ContainsFunc(all.Movers, func(m msg.Mover) bool { return m.At != at[m.ID] }) {
		t.Errorf("another client has %d movers of its own, and sees %d, or sees them elsewhere", len(mine.Movers), len(all.Movers))
	}
	place := f.Bookmark
	if err := c.PollFrame(t.Context(), msg.FrameQuery{View: msg.View{Min: &msg.Point{}}}, &f); !errors.Is(err, msg.CodeInvalid) || f.Bookmark != place {
		t.Errorf("half a box: %v, and the frame went from %v to %v", err, place, f.Bookmark)
	}
}

func TestMoversGoOnFromTheirLastFrameWhenTheWholeWorldIsLost(t *testing.T) {
	t.Parallel()
	first := must(standalone.Start(t.Context(), standalone.Options{World: field("field")}))
	t.Cleanup(first.Close)
	url := first.NATS().URL
	c := join(t, client.Options{URL: url, World: "field"})
	accepted(t)(c.Upsert(t.Context(), []msg.Agent{{ID: 1, At: msg.Point{1, 0, 5}, Faction: "red", Profile: "soldier"}}))
	accepted(t)(c.Order(t.Context(), []msg.Order{{ID: 1, To: msg.Point{39, 0, 5}, Speed: 1}}))
	var f msg.Frame
	x, missed := 0.0, false
	pass := func(mark float64) {
		testenv.Eventually(t, func() error {
			testenv.Check(t, c.WaitFrame(t.Context(), msg.FrameQuery{}, &f))
			if missed = missed || f.Missed; len(f.Movers) > 0 {
				if f.Movers[0].At[0] < x {
					t.Fatalf("it went back from %v to %v", x, f.Movers[0].At[0])
				}
				x = f.Movers[0].At[0]
			}
			if x < mark {
				return fmt.Errorf("it is at %v, short of %v", x, mark)
			}
			return nil
		})
	}
	pass(1.5)
	first.Close()
	second := must(standalone.Start(t.Context(), standalone.Options{World: field("field"), NATSListen: strings.TrimPrefix(url, "nats://")}))
	t.Cleanup(second.Close)
	if pass(x + 0.3); !missed {
		t.Error("no frame said that events may be lost")
	}
}
