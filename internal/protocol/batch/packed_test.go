package batch

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// spellRows gives all that the columns say of each row, whatever their layout.
func spellRows(u *msg.Update) (rows []string) {
	word := func(column []byte, i int, absent uint32) uint32 {
		if len(column) == 0 {
			return absent
		}
		return binary.LittleEndian.Uint32(column[4*i:])
	}
	name := func(names []string, column []byte, i int) string {
		if len(column) == 0 {
			return names[0]
		}
		return names[column[i]]
	}
	for i := range u.Len() {
		x := float64(math.Float32frombits(word(u.Pos, 3*i, 0)))
		if len(u.Pos) == 24*u.Len() {
			x = math.Float64frombits(binary.LittleEndian.Uint64(u.Pos[24*i:]))
		}
		rows = append(rows, fmt.Sprint(u.ID(i), math.Round(x*1000), name(u.Factions, u.Faction, i), name(u.Profiles, u.Profile, i),
			word(u.Strength, i, math.Float32bits(1)), word(u.Facing, i, 0), word(u.TTL, i, 0)))
	}
	return rows
}

func TestPiecesSayWhatTheirAgentsDo(t *testing.T) {
	var packed Packed
	for seed := range testenv.Seeds(30) {
		rng := rand.New(rand.NewPCG(seed, 0))
		agents, names := make([]msg.Agent, 1+rng.IntN(900)), []int{1, 3, 400}[seed%3]
		var want, got []string
		wantAck := msg.Ack{Errors: make([]msg.RowError, len(agents))}
		for i := range agents {
			a := &agents[i]
			*a = msg.Agent{ID: msg.AgentID(i), At: msg.Point{float64(rng.IntN(800)) / 8}, Faction: fmt.Sprint("f", rng.IntN(names)), Profile: fmt.Sprint("p", i/300)}
			switch rng.IntN(600) {
			case 0:
				a.At[0] = 1e6 + 0.001
			case 1:
				a.Strength = new(2.5)
			case 2:
				a.Facing = 90
			case 3, 4:
				a.TTL = time.Duration(rng.IntN(3)-1) * time.Second
			}
			alone, _ := Pack(agents[i:i+1], 0)
			want, wantAck.Errors[i].Row = append(want, spellRows(&alone)...), i
		}
		packed.Reset()
		for piece := range slices.Chunk(agents, 1+rng.IntN(400)) {
			packed.Add(piece)
		}
		for limit := 3000 + rng.IntN(9000); len(got) < packed.Len(); {
			u, n := packed.Cut(len(got), limit)
			if size := len(testenv.Must(msg.Encode(&u))(t)); size > limit || n != u.Len() {
				t.Fatalf("seed %d: %d rows of %d take %d bytes of %d", seed, u.Len(), n, size, limit)
			}
			got = append(got, spellRows(&u)...)
		}
		gotAck := msg.Ack{Errors: slices.Clone(wantAck.Errors)}
		packed.Reword(&gotAck)
		if Reword(&wantAck, agents); !slices.Equal(got, want) || !slices.Equal(gotAck.Errors, wantAck.Errors) {
			t.Fatalf("seed %d: the rows or their errors differ", seed)
		}
	}
}
