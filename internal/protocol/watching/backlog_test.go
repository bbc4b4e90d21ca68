package watching

import (
	"math"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestAnUnreadBacklogKeepsItsNetEffect(t *testing.T) {
	var l Ledger
	l.Add([]msg.Watch{{ID: 1}}, make([]msg.WatchAnswer, 1))
	l.Changes(math.MaxInt)
	l.Apply(1, []msg.Event{{Kind: msg.EventEnter, Watch: 1, Agent: 7}, {Kind: msg.EventEnter, Watch: 1, Agent: 8}})
	l.Take()
	l.Apply(2, []msg.Event{{Kind: msg.EventLeave, Watch: 1, Agent: 7}, {Kind: msg.EventEnter, Watch: 1, Agent: 9}})
	for i := range 3 * maxBacklog {
		l.Apply(3, []msg.Event{
			{Kind: msg.EventLeave, Watch: 1, Agent: 8},
			{Kind: msg.EventEnter, Watch: 1, Agent: msg.AgentID(10 + i)},
			{Kind: msg.EventFault, Watch: 1, Error: &msg.Error{Code: msg.CodeOffMesh}},
		})
		l.Apply(3, []msg.Event{
			{Kind: msg.EventLeave, Watch: 1, Agent: msg.AgentID(10 + i)},
			{Kind: msg.EventEnter, Watch: 1, Agent: 8},
			{Kind: msg.EventClear, Watch: 1},
		})
	}
	events := l.Take()
	inside := map[msg.AgentID]bool{7: true, 8: true}
	for _, e := range events {
		if e.Kind == msg.EventEnter || e.Kind == msg.EventLeave {
			if inside[e.Agent] == (e.Kind == msg.EventEnter) {
				t.Fatalf("%+v is out of turn", e)
			}
			inside[e.Agent] = e.Kind == msg.EventEnter
		}
	}
	var got []msg.AgentID
	for id, in := range inside {
		if in {
			got = append(got, id)
		}
	}
	if slices.Sort(got); len(events) > maxBacklog || !slices.Equal(got, []msg.AgentID{8, 9}) || events[len(events)-1].Kind != msg.EventClear {
		t.Errorf("%d events leave %v inside", len(events), got)
	}
}

func FuzzAppendEvents(f *testing.F) {
	var reply msg.EventsReply
	PackEvents(&reply, []msg.Event{{Kind: msg.EventEnter, Watch: 1, Agent: 2, Value: 3}, {Kind: msg.EventFault, Error: new(msg.Error)}})
	f.Add(reply.Events, uint8(1))
	f.Add(reply.Events, uint8(0))
	f.Add(reply.Events[1:], uint8(1))
	f.Fuzz(func(t *testing.T, data []byte, faults uint8) {
		events, _ := AppendEvents(nil, &msg.EventsReply{Events: data, Faults: make([]msg.Error, faults)})
		for _, e := range events {
			if (e.Kind == msg.EventFault) != (e.Error != nil) {
				t.Errorf("%+v", e)
			}
		}
	})
}
