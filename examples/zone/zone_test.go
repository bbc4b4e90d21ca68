package main

import (
	"cmp"
	"context"
	"flag"
	"io"
	"log"
	"math"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestMain(m *testing.M) {
	if flag.Parse(); !testing.Verbose() {
		log.SetOutput(io.Discard)
	}
	os.Exit(m.Run())
}

// A moment is one step of a dungeon: the game's states, and Kehai's own word on the places and the door.
type moment struct {
	at     map[msg.AgentID]msg.Point
	guards []guard
	shut   bool
}

// A recording is a script that notes each moment before it plays.
type recording struct {
	*script
	t       *testing.T
	moments []moment
}

func (r *recording) next(d *dungeon) command {
	agents, agentsErr := d.world.Agents(r.t.Context())
	status, statusErr := d.world.Status(r.t.Context())
	if err := cmp.Or(agentsErr, statusErr); err != nil {
		r.t.Error(err)
		return command{leave: true}
	}
	m := moment{at: map[msg.AgentID]msg.Point{}, shut: status.Gates[0].Shut}
	for _, a := range agents {
		m.at[a.ID] = a.At
	}
	for _, g := range d.guards {
		m.guards = append(m.guards, *g)
	}
	r.moments = append(r.moments, m)
	return r.script.next(d)
}

// first returns the first moment at which a guard is in a state, and that guard.
func (r *recording) first(s state) (int, guard) {
	r.t.Helper()
	for i, m := range r.moments {
		if k := slices.IndexFunc(m.guards, func(g guard) bool { return g.state == s }); k >= 0 {
			return i, m.guards[k]
		}
	}
	r.t.Fatalf("%s: no guard was ever in state %d", r.who, s)
	return 0, guard{}
}

// nearest returns how near a guard ever came to a place.
func (r *recording) nearest(id msg.AgentID, to func(moment) msg.Point) float64 {
	least := math.Inf(1)
	for _, m := range r.moments {
		least = min(least, distance(m.at[id], to(m)))
	}
	return least
}

func theHero(m moment) msg.Point { return m.at[heroID] }

func distance(a, b msg.Point) float64 { return math.Hypot(a[0]-b[0], a[2]-b[2]) }

func play(t *testing.T, url string, scripts ...*script) (recordings []*recording) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var players []player
	for _, s := range scripts {
		r := &recording{script: s, t: t}
		recordings, players = append(recordings, r), append(players, r)
	}
	testenv.Check(t, run(ctx, url, players...))
	return recordings
}

func TestInProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { checkStory(t, "") })
}

// On a cluster, timing decides where the patrol is when the player comes. The raid must work wherever that is.
func TestTheRaidAtAnyPointOfThePatrol(t *testing.T) {
	for i := range testenv.Seeds(6) {
		synctest.Test(t, func(t *testing.T) {
			late := raider()
			late.cues[0].when = after(time.Duration(i+1) * 26 * stepPeriod)
			checkRaid(t, play(t, "", late)[0])
		})
	}
}

func TestOnACluster(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays in real time")
	}
	world := testenv.Must(config.Parse("keep.yaml", worldFile, testenv.Must(bakeLevel())(t)))(t)
	cluster := testenv.Must(standalone.Start(t.Context(), standalone.Options{World: world}))(t)
	defer cluster.Close()
	checkStory(t, cluster.NATS().URL)

	c := testenv.Must(client.Connect(t.Context(), client.Options{URL: cluster.NATS().URL, World: "keep"}))(t)
	defer c.Close()
	testenv.Equal(t, testenv.Must(c.Instances(t.Context(), ""))(t), []msg.Instance{})
}

func checkStory(t *testing.T, url string) {
	// This loiterer stays until the guards have been all the way round. They walk by ticks, which stretch on a busy machine.
	patient := loiterer()
	var began msg.Tick
	patient.cues[2].when = func(d *dungeon, _ time.Duration) bool {
		began = cmp.Or(began, d.frame.Tick)
		return d.frame.Tick >= began+210
	}
	played := play(t, url, raider(), patient)
	checkRaid(t, played[0])
	checkUndisturbed(t, played[1])
}

func checkRaid(t *testing.T, r *recording) {
	checkSpawn(t, r)
	checkAggro(t, r)
	checkSurround(t, r)
	checkFlight(t, r)
	checkLeash(t, r)
}

func checkSpawn(t *testing.T, r *recording) {
	m := r.moments[0]
	testenv.Equal(t, len(m.at), guardCount+1)
	for _, g := range m.guards {
		if g.state != patrolling || distance(m.at[g.id], camp) > 3.01 {
			t.Errorf("guard %d began in state %d at %v", g.id, g.state, m.at[g.id])
		}
	}
}

func checkAggro(t *testing.T, r *recording) {
	i, _ := r.first(fighting)
	m := r.moments[i]
	if !r.moments[0].shut || m.shut {
		t.Error("the door must begin shut, and be open by the fight")
	}
	seen := slices.ContainsFunc(m.guards, func(g guard) bool { return distance(m.at[g.id], theHero(m)) <= sightRadius+1 })
	called := slices.ContainsFunc(m.guards, func(g guard) bool { return g.state == fighting && g.sees == 0 })
	if !seen || !called {
		t.Errorf("a guard in sight, and one that it called, must begin the fight: %+v", m)
	}
}

func checkSurround(t *testing.T, r *recording) {
	i, _ := r.first(fleeing)
	m := r.moments[i-1]
	var bearings []float64
	for _, g := range m.guards {
		at, hero := m.at[g.id], theHero(m)
		if d := distance(at, hero); d < 1 || d > playerReach {
			t.Errorf("guard %d stands %.1f m from the player that it surrounds", g.id, d)
		}
		bearings = append(bearings, math.Atan2(at[2]-hero[2], at[0]-hero[0])*180/math.Pi)
	}
	slices.Sort(bearings)
	for k, b := range bearings {
		if gap := math.Mod(bearings[(k+1)%len(bearings)]-b+360, 360); gap < 25 || gap > 180 {
			t.Errorf("the guards are not all round the player: their bearings are %.0f", bearings)
		}
	}
}

func checkFlight(t *testing.T, r *recording) {
	i, g := r.first(fleeing)
	for r.moments[i].guards[g.id-1].state == fleeing {
		i++
	}
	m := r.moments[i]
	if d := distance(m.at[g.id], theHero(m)); g.health >= fleeBelow || d < 11 {
		t.Errorf("guard %d, with health %d, fled %.1f m from a threat of 12 m", g.id, g.health, d)
	}
}

func checkLeash(t *testing.T, r *recording) {
	_, fled := r.first(fleeing)
	last := r.moments[len(r.moments)-1]
	for _, g := range last.guards {
		furthest := 0.0
		for _, m := range r.moments {
			furthest = max(furthest, distance(m.at[g.id], g.home))
		}
		if g.id != fled.id && (furthest < leashLength-2 || furthest > leashLength+10) {
			t.Errorf("guard %d went %.1f m from home, on a leash of %d", g.id, furthest, leashLength)
		}
		if g.state != patrolling || g.health != guardHealth || last.at[g.id][0] < doorway[0] {
			t.Errorf("guard %d ended in state %d with health %d, at %v", g.id, g.state, g.health, last.at[g.id])
		}
	}
	if d := distance(theHero(last), *farAway); d > 1 {
		t.Errorf("the player ended %.1f m from where they ran to", d)
	}
}

// checkUndisturbed is about an instance whose door stays shut while another's is open.
func checkUndisturbed(t *testing.T, r *recording) {
	for _, m := range r.moments {
		if !m.shut || theHero(m)[0] > doorway[0] || len(m.at) != guardCount+1 || slices.ContainsFunc(m.guards, func(g guard) bool { return g.state != patrolling }) {
			t.Fatalf("behind a shut door: %+v", m)
		}
	}
	for _, g := range r.moments[0].guards {
		for _, corner := range rounds {
			if d := r.nearest(g.id, func(moment) msg.Point { return corner }); d > 2.5 {
				t.Errorf("guard %d came no nearer than %.1f m to %v, a corner of its patrol", g.id, d, corner)
			}
		}
	}
	if !slices.ContainsFunc(r.moments[0].guards, func(g guard) bool { return r.nearest(g.id, theHero) < sightRadius }) {
		t.Error("no guard came in range, so the door hid nobody")
	}
}

func TestGuardsGiveUpAtADoorThatIsShutInTheirFaces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := play(t, "", &script{who: "cy", cues: []cue{
			{after(0), command{useDoor: true}}, // from too far away
			{after(0), command{walkTo: atTheDoor}},
			{heroIs(msg.MoverArrived), command{useDoor: true}},
			{anyGuardIs(fighting), command{useDoor: true}},
			{allPatrol, command{leave: true}},
		}})[0]
		if !r.moments[2].shut {
			t.Error("the door opened from afar")
		}
		i, g := r.first(returning)
		if !g.cutOff || g.strayed || !r.moments[i].shut {
			t.Errorf("guard %d turned back for another reason: %+v", g.id, r.moments[i])
		}
	})
}
