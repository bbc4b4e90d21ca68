package world_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Nearly all of the mute profile's maps are empty, and the inert one has none.
const churnFile = `
world: test
factions: {blue: {}, red: {}}
profiles:
  soldier: {threat: {range: 6}}
  sniper: {threat: {range: 5, anchor: exact}}
  mute: {threat: {range: 0.01, anchor: exact}}
  inert: {}
gates:
  door: {min: [12, 0, 0], max: [13, 3, 4]}
`

// Plain moves skip most of the table, so they must notice whatever else has happened to their agent.
func TestMovesAmongOtherChangesEndAsTheyWereSent(t *testing.T) {
	for seed := range testenv.Seeds(12) {
		s, rng := newStage(t, world.Options{}), rand.New(rand.NewPCG(seed, 0))
		reload := func(file string) {
			if err := s.world.Reload(s.parse(file), world.Edit); err != nil {
				t.Fatal(err)
			}
		}
		reload(churnFile)
		s.tick()
		sent := map[msg.AgentID]msg.Agent{}
		settle := func() {
			for range 3 {
				s.tick()
			}
			got, offMesh := s.last.PublicAgents(), 0
			for _, a := range got {
				want := sent[a.ID]
				if a.At != want.At || a.Faction != want.Faction || a.Profile != want.Profile {
					t.Fatalf("seed %d: got %+v, want %+v", seed, a, want)
				}
			}
			for slot := range s.last.Agents.Slots() {
				if r := s.last.Agents.Record(slot); r.State.Live() {
					if _, node := s.last.Level.Locate(r.Vec(), s.last.Config.Reach, graph.NoCell); node != r.Node {
						t.Fatalf("seed %d: agent %d is at node %d, want %d", seed, r.ID, r.Node, node)
					}
					if r.Node == graph.NoNode {
						offMesh++
					}
					if want := *sent[r.ID].Strength * influence.StrengthOne; float64(r.Strength) != want {
						t.Fatalf("seed %d: agent %d has strength %d, want %g", seed, r.ID, r.Strength, want)
					}
				}
			}
			if len(got) != len(sent) || s.last.Agents.Count != len(sent) || s.last.Agents.OffMesh != offMesh || len(s.world.Unanswered()) > 0 {
				t.Fatalf("seed %d: %d agents of %d, and %d updates unanswered", seed, len(got), len(sent), len(s.world.Unanswered()))
			}
		}
		for seq := uint64(1); seq < 400; seq++ {
			id := msg.AgentID(1 + rng.IntN(4))
			a, known := sent[id]
			if !known {
				a = soldier(id, 10)
				a.Strength = new(1.0)
			}
			switch roll := rng.IntN(40); {
			case roll < 20:
				a.At = msg.Point{float64(rng.IntN(80)) / 4, 0, []float64{2, 2, 2, 1, 30}[rng.IntN(5)]}
			case roll < 22:
				a.Faction, a.Strength = []string{"blue", "red"}[rng.IntN(2)], new(float64(rng.IntN(3)))
			case roll < 24:
				a.Profile = []string{"soldier", "soldier", "soldier", "sniper", "mute", "inert"}[rng.IntN(6)]
			case roll < 25:
				s.submit(s.update("a", msg.OpRemove, seq, a))
				delete(sent, id)
				continue
			case roll < 26:
				s.submit(s.gates("a", seq, msg.GateChange{Name: "door", Shut: rng.IntN(2) == 0}))
				continue
			case roll < 27:
				reload([]string{churnFile, strings.NewReplacer("blue: {}", "amber: {}, blue: {}", "range: 6", "range: 6, anchor: exact", "  inert", "  idle: {}\n  inert").Replace(churnFile)}[rng.IntN(2)])
				continue
			case roll < 28:
				if settle(); rng.IntN(2) == 0 {
					s.takeOver()
				} else {
					s.level = testlevel.Build(t, float64(1+rng.IntN(3)), testlevel.Rect(0, float64(15+rng.IntN(20)), 0, 4, 0))
					reload(churnFile)
					settle()
				}
				continue
			case roll < 35:
				s.starve()
				continue
			default:
				s.tick()
				continue
			}
			sent[id] = a
			if reply := s.submit(s.update("a", msg.OpUpsert, seq, a)); reply != nil {
				t.Fatalf("seed %d: %+v", seed, reply.Error)
			}
		}
		settle()
	}
}
