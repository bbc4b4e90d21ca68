package demo

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const testFrame = time.Second

func theTown(t testing.TB) *Battlefield {
	t.Helper()
	field, err := Town()
	if err != nil {
		t.Fatal(err)
	}
	return field
}

// newBattle returns a battle on an engine that keeps the battle's time. Each tick weighs the routes afresh, so it has few.
func newBattle(t *testing.T, field *Battlefield, npcs int, seed uint64) *Battle {
	return newBattleAt(t, 2, field, npcs, seed)
}

func newBattleAt(t testing.TB, tickRate int, field *Battlefield, npcs int, seed uint64) *Battle {
	t.Helper()
	var b *Battle
	now := func() time.Time {
		if b == nil {
			return time.Unix(1e9, 0)
		}
		return time.Unix(1e9, int64(math.Round(b.now*1e9)))
	}
	text := bytes.Replace(field.World.Text, []byte("tick_rate: 10"), fmt.Append(nil, "tick_rate: ", tickRate), 1)
	e := testenv.Must(engine.New(text, field.World.Level, engine.Options{Now: now}))(t)
	t.Cleanup(func() { _ = e.Close() })
	b = testenv.Must(NewBattle(t.Context(), field, e, npcs, seed))(t)
	return b
}

func play(t *testing.T, b *Battle, frames int, after func()) {
	t.Helper()
	for range frames {
		if err := b.Step(t.Context(), testFrame); err != nil {
			t.Fatalf("at %.0f s: %v", b.now, err)
		}
		if b.tally.QueryErrors > 0 {
			t.Fatalf("at %.0f s, a path was refused", b.now)
		}
		after()
	}
}

func sample(t *testing.T, b *Battle, n *npc, formula string) float64 {
	t.Helper()
	answers, err := b.sample(t.Context(), []*npc{n}, formula)
	if err != nil {
		t.Fatal(err)
	}
	return answers[0].Value
}

// Blue's pickets stand about the town while red's runners cross it. The exposure
// is measured where the runners really are, not taken from the paths' answers.
func TestCarefulRoutesHalveTheExposure(t *testing.T) {
	const pickets, runners, speed, stride = 30, 40, 8.0, 4.0
	exposure := func(route string, seed uint64) (total float64) {
		b := newBattle(t, theTown(t), 1, seed)
		at := func(depth, within float64) graph.Vec {
			return b.pick(50, func(p graph.Vec) float64 { return -max(within, math.Abs(b.field.depth(0, p)-depth)) })
		}
		b.npcs, b.strength, b.updates, b.ordered = nil, nil, nil, nil
		for i := range runners + pickets {
			n := &npc{role: soldier, id: msg.AgentID(i + 1), side: 1, pos: at(0.5, 0.3)}
			if i < runners {
				n.role, n.side, n.pos, n.goal = &role{route: route, speed: speed}, 0, at(0, 0.1), at(1, 0.1)
				b.march(n)
			}
			agent := b.agent(n)
			if i < runners {
				agent.Profile, agent.Strength = "blast", new(0.0) // it only runs
			}
			b.npcs, b.updates = append(b.npcs, n), append(b.updates, agent)
		}
		testenv.Check(t, b.publish(t.Context(), 0))
		running := slices.Clone(b.npcs[:runners])
		for len(running) > 0 {
			if b.now += stride / speed; b.now > 100 {
				t.Fatalf("a %s runner stopped at %v, short of %v", route, running[0].pos, running[0].goal)
			}
			testenv.Check(t, b.look(t.Context()))
			running = slices.DeleteFunc(running, func(n *npc) bool { return n.state == msg.MoverArrived })
			for _, n := range running {
				total += stride * sample(t, b, n, "threat(enemies)")
			}
		}
		return total / runners
	}
	for seed := range testenv.Seeds(2) {
		careful, direct := exposure("careful", seed), exposure("direct", seed)
		t.Logf("seed %d: exposure %.1f on careful routes, %.1f on direct ones", seed, careful, direct)
		if direct < 10 || careful > direct/2 {
			t.Errorf("seed %d: careful routes must take at most half the exposure", seed)
		}
	}
}

func TestEveryBehaviourHappens(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays a minute of battle")
	}
	b := newBattle(t, theTown(t), 200, 1)
	var fledFrom, fledTo, frontTension, rearTension, holders, others float64
	before := make([]npc, len(b.npcs))
	dangers := make([]float64, len(b.npcs))
	var overlaps, breachLinks int
	newLinksAtTheBridge := func() int {
		return len(testenv.Must(b.api.Links(t.Context(), []msg.LinksQuery{{Min: &msg.Point{150, -1, 111}, Max: &msg.Point{158, 1, 129}}}))(t)[0].Came)
	}
	play(t, b, 60, func() {
		gap := b.field.breach
		broken := b.now > firstBreach+3 && b.now < firstBreach+breachLasts.Seconds()
		if broken && breachLinks == 0 {
			breachLinks = newLinksAtTheBridge()
		}
		for i, n := range b.npcs {
			was := &before[i]
			if n.task == fallen {
				*was = *n
				continue
			}
			if spot, ok := b.level.Snap(n.pos, b.level.DefaultReach()); n.state != msg.MoverOnLink && (!ok || spot.Pos.Dist(n.pos) > 1) {
				t.Fatalf("at %.0f s, NPC %d is off the ground at %v", b.now, n.id, n.pos)
			}
			if was.role != nil && was.task != fallen && was.pos.Dist(n.pos) > 2*n.speed*fleeingHaste {
				t.Fatalf("at %.0f s, NPC %d leapt from %v to %v", b.now, n.id, was.pos, n.pos)
			}
			if p := n.pos; broken && n.state != msg.MoverOnLink && p.X > gap[0][0]+0.01 && p.X < gap[1][0]-0.01 && p.Z > gap[0][2] && p.Z < gap[1][2] && p.Y > -1 {
				t.Fatalf("at %.0f s, NPC %d stands in the breach, at %v", b.now, n.id, p)
			}
			if slices.ContainsFunc(b.npcs[:i], func(o *npc) bool { return o.task != fallen && o.pos.Dist(n.pos) < 1.5*b.radius }) {
				overlaps++
			}
			switch task := n.task; {
			case task != fleeing && (i+int(b.now))%8 != 0: // a share of them is enough
			case task == fleeing:
				danger := sample(t, b, n, "threat(enemies)")
				if was.task == fleeing {
					fledFrom, fledTo = fledFrom+dangers[i], fledTo+danger
				}
				dangers[i] = danger
			case task == holding:
				frontTension, holders = frontTension+sample(t, b, n, "tension"), holders+1
			case task == advancing:
				rearTension, others = rearTension+sample(t, b, n, "tension"), others+1
			}
			*was = *n
		}
	})
	tally := b.Tally()
	t.Logf("%+v", tally)
	for what, count := range map[string]int{
		"fled": tally.Flights, "took a place on the front": tally.Stands, "reached the enemy's rear": tally.Raids,
		"jumped from a ledge": tally.Links["drop"], "fired a shell": tally.Shells,
		"raised a wall": tally.Walls, "fell": tally.Fallen, "returned": tally.Returned,
	} {
		if count < 3 {
			t.Errorf("only %d NPCs %s", count, what)
		}
	}
	if tally.Breaches != 1 || breachLinks == 0 || overlaps > len(b.npcs)*60/200 {
		t.Errorf("%d breaches brought %d links, and NPCs overlapped %d times", tally.Breaches, breachLinks, overlaps)
	}
	walls := testenv.Must(b.api.Obstacles(t.Context(), ""))(t)
	for _, wall := range walls { // one might stand on the bridge, and bring links of its own
		testenv.Check(t, msg.FirstError(b.api.SetObstacles(t.Context(), []msg.ObstacleChange{{Name: wall.Name, Remove: true}})))
	}
	if left := newLinksAtTheBridge(); len(walls) == 0 || left > 0 {
		t.Errorf("at the end %d walls stood, and the mended bridge has %d of the breach's links", len(walls), left)
	}
	if status := testenv.Must(b.api.Status(t.Context()))(t); slices.ContainsFunc(status.Gates, func(g msg.Gate) bool { return g.Shut }) {
		t.Errorf("the battle has shut a gate: %+v", status.Gates)
	}
	if !(fledTo < 0.8*fledFrom) {
		t.Errorf("a second of flight takes the threat from %.1f to %.1f, in all", fledFrom, fledTo)
	}
	if !(frontTension/holders > 3*rearTension/others) {
		t.Errorf("tension is %.2f where NPCs hold and %.2f where they advance", frontTension/holders, rearTension/others)
	}
}

func TestABattleFitsAnyLevelAndRepeatsFromItsSeed(t *testing.T) {
	mesh := &graph.Mesh{Polygons: []graph.Polygon{testlevel.Rect(0, 6000, 0, 3000, 0)}, Up: graph.UpZ, Metre: 100}
	level := testlevel.BuildMesh(t, 400, mesh)
	field, err := OnLevel(t.Context(), level, 40)
	if err != nil {
		t.Fatal(err)
	}
	if text := field.World.Text; bytes.Contains(text, []byte("gates:")) || !bytes.Contains(text, []byte("fire: {range: 1000,")) {
		t.Fatalf("the world for a level in centimetres is:\n%s", text)
	}
	checksum := func() string {
		b := newBattle(t, field, 40, 5)
		play(t, b, 10, func() {})
		status, err := b.api.Status(t.Context())
		if err != nil || status.OffMesh > 0 || b.tally.Stands == 0 {
			t.Fatalf("status %+v, %v; tally %+v", status, err, b.tally)
		}
		return status.Checksum
	}
	if first, second := checksum(), checksum(); first != second {
		t.Errorf("one seed gave checksums %s and %s", first, second)
	}
}

func TestAnNPCKeepsToAUsersOrderAndThenFightsOn(t *testing.T) {
	b := newBattle(t, theTown(t), 2, 1)
	n, goal := b.npcs[0], msg.Point{30, 0, 100}
	own := msg.Agent{ID: 77, At: msg.Point{100, 0, 120}, Faction: "red", Profile: "soldier"}
	testenv.Check(t, msg.FirstError(b.api.Put(t.Context(), []msg.Agent{own})))
	b.assign(b.npcs[1], obeying) // so that it does not come to fight
	b.npcs[1].planAt = math.Inf(1)
	b.march(n) // an order of the battle's own, which is yet to be sent
	testenv.Check(t, msg.FirstError(b.Order(t.Context(), []msg.Order{{ID: n.id, To: goal}, {ID: own.ID, To: msg.Point{110, 0, 120}}})))
	stood := 0
	play(t, b, 75, func() {
		if n.pos.Dist(b.level.Up().In(goal)) < 0.5 {
			stood++
		}
	})
	if stood < obeySeconds-1 || stood > obeySeconds+4 || n.task == obeying {
		t.Errorf("it stood at its goal for %d s, and is now at %v with task %d", stood, n.pos, n.task)
	}
}

func TestTheBattleGoesOnUnderAUsersObstacles(t *testing.T) {
	b := newBattle(t, theTown(t), 40, 1)
	for _, n := range b.npcs[:4] {
		b.fall(n)
	}
	lid := msg.ObstacleChange{Name: "lid", Min: &msg.Point{0, -5, 60}, Max: &msg.Point{110, 9, 180}} // over red's base, and much of its army
	testenv.Check(t, msg.FirstError(b.api.SetObstacles(t.Context(), []msg.ObstacleChange{lid})))
	play(t, b, 6, func() {})
	testenv.Equal(t, b.tally.Returned, 2)
	testenv.Check(t, msg.FirstError(b.api.SetObstacles(t.Context(), []msg.ObstacleChange{{Name: "lid", Remove: true}})))
	play(t, b, 2, func() {})
	testenv.Equal(t, b.tally.Returned, 4)
}
