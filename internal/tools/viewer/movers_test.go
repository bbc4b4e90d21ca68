package viewer

import (
	"math"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestShownPathIsTheOneThatIsWalked(t *testing.T) {
	y, p := openYard(t, soldier(1, "red", -20, 0, 0), soldier(2, "red", -20, 0, 18))
	y.publish(y.world.Order(t.Context(), []msg.Order{{ID: 1, To: msg.Point{20, 0, 0}}}))
	q := subscription{Squad: []msg.AgentID{1, 2, 3}}
	// next returns the points of the first agent, its goal last.
	next := func() (f *frame, points [][]float32) {
		f = p.ask(q)
		return f, slices.Collect(slices.Chunk(array[float32](f, "movers"), 3))[:f.Movers.Movers[0].Points+1]
	}
	widest := func(points [][]float32) (z float64) {
		for _, point := range points {
			z = max(z, math.Abs(float64(point[2])))
		}
		return z
	}
	y.walk(2)
	f, points := next()
	if movers := f.Movers.Movers; len(movers) != 2 || movers[0].State != "walking" || movers[1] != (moverInfo{Faction: movers[0].Faction, Chosen: true, Points: 1}) {
		t.Fatalf("got %+v", movers)
	}
	if widest(points) > 0.01 || !slices.Equal(points[len(points)-1], []float32{20, 0, 0}) {
		t.Errorf("the way is clear, but got %v", points)
	}

	y.publish(y.world.SetObstacles(t.Context(), []msg.ObstacleChange{{Name: "wall", Min: &msg.Point{0, 0, -20}, Max: &msg.Point{1, 2, 8}}}))
	if f, points = next(); widest(points) < 8 || f.ChangedTiles == 0 || len(array[float32](f, "tiles")) != 6*f.ChangedTiles {
		t.Errorf("with a wall in the way, got %v and %d changed tiles", points, f.ChangedTiles)
	}
	for points[0][0] < 15 {
		y.walk(7)
		_, points = next()
		if !slices.IsSortedFunc(points, func(a, b []float32) int { return int(a[0] - b[0]) }) {
			t.Fatalf("the path goes back: %v", points)
		}
	}
	y.walk(40)
	testenv.Equal(t, p.ask(q).Movers.Movers[0], moverInfo{Faction: f.Movers.Movers[0].Faction, State: "arrived", Chosen: true, Points: 1})
}

func TestMoversInViewAreSampled(t *testing.T) {
	var agents []msg.Agent
	var orders []msg.Order
	for i := range 150 {
		agents = append(agents, soldier(msg.AgentID(i), "red", float64(i-95), 0, float64(i%3*2)))
		orders = append(orders, msg.Order{ID: msg.AgentID(i), To: msg.Point{95, 0, 0}})
	}
	y, p := openYard(t, agents...)
	y.publish(y.world.Order(t.Context(), orders))
	for view, want := range map[rect][2]int{whole: {maxSampled, 150}, west: {36, 36}, east: {0, 0}} {
		info := p.ask(subscription{Movers: true, View: &view}).Movers
		testenv.Equal(t, [...]int{info.Sampled, info.UnderWay, len(info.Movers)}, [...]int{want[0], want[1], want[0]})
	}
}
