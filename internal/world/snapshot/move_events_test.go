package snapshot

import (
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestAReaderGetsEachEventOnceOrIsToldThatItMissedSome(t *testing.T) {
	s := New(config.Bare(testlevel.Build(t, 2, testlevel.Rect(0, 10, 0, 10, 0))))
	numbered := func(n int, tick msg.Tick) msg.MoveEvent {
		return msg.MoveEvent{
			Kind: msg.MoveLinkBegun, Cause: msg.CauseCustom, Tick: tick, Agent: ^msg.AgentID(n), Tag: ^uint32(n),
			At: msg.Point{-1e9, 0.001, float64(n)}, To: msg.Point{1e9, -2.5, 0}, Seconds: 1.25,
		}
	}
	total := 0
	tick := func(n int, ms int64) {
		s.Tick, s.TimeMS = s.Tick+1, s.TimeMS+ms
		events := make([]MoveEvent, n)
		for i := range events {
			events[i].MoveEvent = numbered(total+i, 0)
		}
		s.Movers.AddEvents(events, &s.Head)
		total += n
	}
	var f msg.Frame
	read := func() {
		r, err := s.ReadFrame(msg.View{Everyone: true}, "", f.Bookmark)
		if err != nil {
			t.Fatal(err)
		}
		r.Fill(&f)
		for i, e := range f.Events {
			if want := numbered(total-len(f.Events)+i, e.Tick); e != want {
				t.Fatalf("event %d is %+v, want %+v", i, e, want)
			}
		}
	}
	for n := range 250 {
		tick(n, 2000)
		if read(); f.Missed || len(f.Events) != n {
			t.Fatalf("tick %d has %d events, want %d; missed %v", s.Tick, len(f.Events), n, f.Missed)
		}
	}
	if pages := len(s.Movers.events); pages > 128 {
		t.Errorf("a minute's events take %d pages", pages)
	}

	tick(maxEventPages*pageEvents+500, 100)
	if read(); !f.Missed || len(f.Events) < (maxEventPages-1)*pageEvents || len(s.Movers.events) != maxEventPages {
		t.Errorf("after a flood there are %d events in %d pages; missed %v", len(f.Events), len(s.Movers.events), f.Missed)
	}
	tick(1, 100)
	read()
	testenv.Equal(t, f.Missed, false)
	s.Lineage = "another"
	if read(); !f.Missed || len(f.Events) > 0 {
		t.Errorf("in another lineage there are %d events; missed %v", len(f.Events), f.Missed)
	}
}
