package batch_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func randomAgents(r *rand.Rand) []msg.Agent {
	agents := make([]msg.Agent, r.IntN(700))
	scale := math.Pow(10, float64(r.IntN(10)))
	names, extras := 1+r.IntN(2)*r.IntN(600), r.IntN(8)
	for i := range agents {
		a := &agents[i]
		a.ID, a.Faction, a.Profile = msg.AgentID(r.Uint64()), fmt.Sprint("f", r.IntN(names)), fmt.Sprint("p", r.IntN(2))
		for axis := range a.At {
			a.At[axis] = (2*r.Float64() - 1) * scale
		}
		if extras&1 != 0 && r.IntN(50) == 0 {
			a.Strength = new(r.Float64() * msg.MaxStrength)
		}
		if extras&2 != 0 && r.IntN(50) == 0 {
			a.Facing = (r.Float64() - 0.5) * 2000
		}
		if extras&4 != 0 && r.IntN(50) == 0 {
			a.TTL = time.Duration(r.Int64N(1 << r.IntN(50)))
		}
	}
	return agents
}

// A kept is what a world keeps of an agent.
type kept struct {
	id               msg.AgentID
	at               msg.Point
	faction, profile string
	strength, facing float64
	ttlMS            float64
}

func keep(id msg.AgentID, at msg.Point, faction, profile string, strength, facing float64, ttl time.Duration) kept {
	for axis := range at {
		at[axis] = math.RoundToEven(at[axis] * 1000)
	}
	facing = math.Mod(math.Round(math.Mod(math.Mod(facing, 360)+360, 360)*100), 36000)
	return kept{id, at, faction, profile, math.Round(strength * 256), facing, math.Ceil(float64(ttl) / 1e6)}
}

func keptOf(a msg.Agent) kept {
	strength := 1.0
	if a.Strength != nil {
		strength = *a.Strength
	}
	return keep(a.ID, a.At, a.Faction, a.Profile, strength, a.Facing, a.TTL)
}

func keptRow(u *msg.Update, i int) kept {
	return keep(u.ID(i), point(batch.Position(u, i)), u.Factions[batch.FactionIndex(u, i)], u.Profiles[batch.ProfileIndex(u, i)], batch.Strength(u, i), batch.Facing(u, i), batch.TTL(u, i))
}

func TestPackingLosesNothingAndFits(t *testing.T) {
	var packer batch.Packer
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		agents, maxBytes := randomAgents(r), r.IntN(2)*(600+r.IntN(9000))
		for len(agents) > 0 {
			u, n := packer.Pack(agents, maxBytes)
			u.Op, u.Owner = msg.OpUpsert, strings.Repeat("o", msg.MaxNameBytes)
			u.Session, u.Seq, u.Tick = math.MaxUint64, math.MaxUint64, math.MaxUint64
			data, _ := msg.Encode(&u)
			if err := batch.Check(&u); err != nil || n == 0 || n != u.Len() || maxBytes > 0 && len(data) > maxBytes {
				t.Fatalf("seed %d: %d rows in %d of %d bytes: %v", seed, n, len(data), maxBytes, err)
			}
			for i, a := range agents[:n] {
				if got, want := keptRow(&u, i), keptOf(a); got != want {
					t.Fatalf("seed %d: got %+v, want %+v", seed, got, want)
				}
			}
			if last := batch.Select(&u, []int{n - 1}); keptRow(&last, 0) != keptRow(&u, n-1) {
				t.Fatalf("seed %d: Select changed a row", seed)
			}
			agents = agents[n:]
		}
	}
}

func TestEveryThousandthNearTheEdgeOfFloat32(t *testing.T) {
	for _, base := range []float64{4096, 8192, 16380, 16384, -16386, 32768} {
		for step := range 4000 {
			x := base + float64(step)/1000 + 0.0004
			if u, _ := batch.Pack([]msg.Agent{{At: msg.Point{x}}}, 0); math.RoundToEven(point(batch.Position(&u, 0))[0]*1000) != math.RoundToEven(x*1000) {
				t.Fatalf("%v became %v", x, point(batch.Position(&u, 0))[0])
			}
		}
	}
}

func crowd(n int) []msg.Agent {
	agents := make([]msg.Agent, n)
	for i := range agents {
		agents[i] = msg.Agent{ID: msg.AgentID(i), At: msg.Point{float64(i) / 77, 1, 2}, Faction: []string{"red", "blue"}[i%2], Profile: "soldier"}
	}
	return agents
}

func TestACrowdTakes21BytesAnAgentAndNoGarbage(t *testing.T) {
	agents := crowd(msg.MaxUpdateRows + 1)
	var packer batch.Packer
	u, n := packer.Pack(agents, 0)
	if data, _ := msg.Encode(&u); n != msg.MaxUpdateRows || len(data)/n != 21 {
		t.Errorf("%d agents in %d bytes", n, len(data))
	}
	if allocs := testing.AllocsPerRun(3, func() { packer.Pack(agents, 0) }); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func TestABadRowStaysBadAndAlone(t *testing.T) {
	agents := []msg.Agent{
		{Faction: strings.Repeat("x", 1<<21)}, {TTL: -1}, {TTL: batch.MaxTTL + 1}, {Strength: new(-1e-300)},
		{Strength: new(1000.0000001)}, {Facing: math.Inf(1)}, {At: msg.Point{1e300}}, {Faction: "red"},
	}
	u, n := batch.Pack(agents, 2000)
	if n != len(agents) {
		t.Fatalf("packed %d rows", n)
	}
	for i := range n {
		strength := batch.Strength(&u, i)
		good := len(u.Factions[batch.FactionIndex(&u, i)]) <= msg.MaxNameBytes && strength >= 0 && strength <= msg.MaxStrength &&
			!math.IsNaN(batch.Facing(&u, i)) && point(batch.Position(&u, i))[0] <= msg.MaxCoordinate
		if good != (i == n-1) {
			t.Errorf("row %d reads as good: %v", i, good)
		}
	}
	ack := msg.Ack{Errors: []msg.RowError{{Row: 0, Message: "name"}, {Row: 1, Message: "strength"}}}
	if batch.Reword(&ack, agents); ack.Errors[0].Message != "name" || !strings.Contains(ack.Errors[1].Message, "time to live -1ns") {
		t.Errorf("reworded to %+v", ack.Errors)
	}
}

func TestMergeOrdersRowsAndIgnoresImpossibleOnes(t *testing.T) {
	var ack msg.Ack
	batch.Merge(&ack, &msg.UpdateReply{Tick: 5}, 0, 10)
	batch.Merge(&ack, &msg.UpdateReply{
		Tick:     4,
		Refused:  []msg.RowGroup{{Code: "a", Rows: []byte{2, 0, 0, 0, 99, 0, 0, 0}}, {Code: "b", Rows: []byte{0, 0, 0, 0, 2, 0, 0, 0, 1}}},
		Warnings: []msg.RowGroup{{Code: "w", Rows: []byte{1, 0, 0, 0}}},
	}, 10, 3)
	batch.Merge(&ack, &msg.UpdateReply{Tick: 9, Error: &msg.Error{Code: "c"}}, 13, 1)
	want := msg.Ack{
		Tick: 5, Accepted: 11, Refused: 3,
		Errors: []msg.RowError{{Row: 10, Code: "b"}, {Row: 12, Code: "a"}, {Row: 13, Code: "c"}}, Warnings: []msg.RowError{{Row: 11, Code: "w"}},
	}
	if !reflect.DeepEqual(ack, want) {
		t.Errorf("got %+v, want %+v", ack, want)
	}
}

func BenchmarkPack(b *testing.B) {
	agents := crowd(40000)
	var packer batch.Packer
	for b.Loop() {
		packer.Pack(agents, 1<<20)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(agents)), "ns/agent")
}

func point(x, y, z float64) msg.Point { return msg.Point{x, y, z} }
