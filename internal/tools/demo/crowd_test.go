package demo

import (
	"math"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A crowding is how the bodies of a battle in the town stood, counted over its ticks.
type crowding struct {
	steps, overlaps int     // of NPCs on the ground; and those with another's middle within 3/4 of their width
	nearest         float64 // two middles, in widths
	queue           int     // the most that were held to half their speed in a base, within 10 m of its gate
	passed          int     // out by the gates
}

func watchCrowd(t testing.TB, npcs, seconds int) crowding {
	const tick = 100 * time.Millisecond
	b := newBattleAt(t, 10, theTown(t), npcs, 1)
	c := crowding{nearest: math.Inf(1)}
	before := make([]graph.Vec, npcs)
	for range seconds * 10 {
		testenv.Check(t, b.Step(t.Context(), tick))
		squares, queue := map[square][]*npc{}, 0
		for i, n := range b.npcs {
			was := before[i]
			if before[i] = n.pos; n.task == fallen || n.state == msg.MoverOnLink {
				continue
			}
			c.steps++
			at := squareOf(n.pos, 2*b.radius)
			for k := range 9 {
				for _, other := range squares[square{at.x + k%3 - 1, at.z + k/3 - 1}] {
					apart := other.pos.Dist(n.pos) / (2 * b.radius)
					if c.nearest = min(c.nearest, apart); apart < 0.75 {
						c.overlaps += 2
					}
				}
			}
			squares[at] = append(squares[at], n)
			gate := graph.Vec{X: []float64{43, 257}[n.side], Z: 120}
			inside := func(p graph.Vec) bool { return (p.X < gate.X) == (n.side == 0) }
			if n.pos.Dist(gate) > 10 {
				continue
			}
			if inside(n.pos) && n.state != msg.MoverStopped && n.pos.Dist(was) < n.speed*tick.Seconds()/2 {
				queue++
			} else if inside(was) && !inside(n.pos) && n.pos.Dist(was) < 1 {
				c.passed++
			}
		}
		c.queue = max(c.queue, queue)
	}
	return c
}

func TestTheReservesQueueAtTheGatesAndKeepApart(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays the whole demo for some seconds")
	}
	if c := watchCrowd(t, 3000, 5); c.queue < 30 || c.passed < 30 || c.overlaps > c.steps/10_000 {
		t.Errorf("got %+v", c)
	}
}

// BenchmarkCrowding plays the default demo for long enough to see the bridge broken and mended.
func BenchmarkCrowding(b *testing.B) {
	for b.Loop() {
		c := watchCrowd(b, 3000, 60)
		b.ReportMetric(float64(c.overlaps)/float64(c.steps)*1e6, "overlaps/Msteps")
		b.ReportMetric(c.nearest, "nearest-widths")
		b.ReportMetric(float64(c.queue), "longest-queue")
		b.ReportMetric(float64(c.passed), "through-gates")
	}
}
