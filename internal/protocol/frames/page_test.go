package frames_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/protocol/frames"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestPagesKeepEveryThousandthWithinTheirSize(t *testing.T) {
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 0))
		point := func() (p msg.Point) {
			for axis := range p {
				p[axis] = float64(rng.IntN(32_000_000)-16_000_000) / 1000
			}
			if rng.IntN(40) == 0 {
				p[2] = float64(rng.Int64N(1e12)) / 1000
			}
			return p
		}
		var want, got msg.Frame
		for range 200 {
			id := msg.AgentID(rng.Uint64())
			want.Movers = append(want.Movers, msg.Mover{ID: id, At: point(), Velocity: [3]float32{1, rng.Float32(), -3}, Facing: 359.99, State: msg.MoverOnLink})
			want.Events = append(want.Events, msg.MoveEvent{
				Kind: msg.MoveLinkBegun, Cause: msg.CauseLeap, Tick: 7, Agent: id, Tag: rng.Uint32(), At: point(), To: point(), Seconds: rng.Float32(),
			})
		}
		maxBytes := 80 + rng.IntN(4000)
		for movers, events := want.Movers, want.Events; len(events) > 0; {
			var page msg.FramePage
			w := frames.NewWriter(&page, maxBytes, rng.IntN(100))
			for len(movers) > 0 && w.Mover(&movers[0]) {
				movers = movers[1:]
			}
			for len(movers) == 0 && len(events) > 0 && w.Event(&events[0]) {
				events = events[1:]
			}
			size := len(slices.Concat(page.IDs, page.Pos, page.Velocity, page.Facing, page.State, page.Events))
			if err := frames.Append(&got, &page); err != nil || size == 0 || size > maxBytes {
				t.Fatalf("seed %d: a page of %d bytes, for %d: %v", seed, size, maxBytes, err)
			}
		}
		if !slices.Equal(got.Movers, want.Movers) || !slices.Equal(got.Events, want.Events) {
			t.Fatalf("seed %d: the frame came back changed", seed)
		}
	}
}

func TestAPageWithAShortColumnIsRefused(t *testing.T) {
	for i := range 6 {
		var page msg.FramePage
		w := frames.NewWriter(&page, 1000, 1)
		w.Mover(&msg.Mover{})
		w.Event(&msg.MoveEvent{})
		column := []*[]byte{&page.IDs, &page.Pos, &page.Velocity, &page.Facing, &page.State, &page.Events}[i]
		*column = (*column)[1:]
		if frames.Append(new(msg.Frame), &page) == nil {
			t.Errorf("column %d was short, and the page was read", i)
		}
	}
}
