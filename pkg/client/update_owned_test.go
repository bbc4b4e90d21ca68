package client

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestOwnedAgentsAgreeWithAPlainMap(t *testing.T) {
	type row struct {
		x       float64
		faction string
		expires time.Time
	}
	for seed := range uint64(10) {
		r := rand.New(rand.NewPCG(seed, 0))
		var m ownedAgents
		want, now := map[msg.AgentID]row{}, time.Unix(1, 0)
		for seq := range uint64(400) {
			now = now.Add(time.Second)
			agents := make([]msg.Agent, r.IntN(20))
			for i := range agents {
				agents[i] = msg.Agent{ID: msg.AgentID(r.IntN(60)), At: msg.Point{float64(r.IntN(99))}, Faction: fmt.Sprint(r.Int()), TTL: time.Duration(r.IntN(2)*r.IntN(9)) * time.Second}
			}
			u, _ := batch.Pack(agents, 0)
			u.Seq = seq + 1
			if r.IntN(4) == 0 {
				m.drop(&u)
				for _, a := range agents {
					delete(want, a.ID)
				}
			} else {
				m.record(&u, now)
				for _, a := range agents {
					want[a.ID] = row{a.At[0], a.Faction, now.Add(a.TTL)}
					if a.TTL == 0 {
						want[a.ID] = row{x: a.At[0], faction: a.Faction}
					}
				}
			}
			maps.DeleteFunc(want, func(_ msg.AgentID, r row) bool { return !r.expires.IsZero() && !r.expires.After(now) })

			got := map[msg.AgentID]row{}
			for u, slot := m.pack(0, 800, now); u.Len() > 0; u, slot = m.pack(slot, 800, now) {
				for i := range u.Len() {
					x, _, _ := batch.Position(&u, i)
					r := row{x: x, faction: u.Factions[batch.FactionIndex(&u, i)]}
					if batch.TTL(&u, i) > 0 {
						r.expires = now.Add(batch.TTL(&u, i))
					}
					got[u.ID(i)] = r
				}
			}
			if !maps.Equal(got, want) || len(m.entries) > 60 || len(m.names.list) > 1200 {
				t.Fatalf("seed %d, step %d: %d slots and %d names hold\n%v, want\n%v", seed, seq, len(m.entries), len(m.names.list), got, want)
			}
		}
	}
}

func TestAFrameMakesNoGarbagePerAgent(t *testing.T) {
	agents := make([]msg.Agent, 20000)
	for i := range agents {
		agents[i] = msg.Agent{ID: msg.AgentID(i), Faction: "red", Profile: "soldier"}
	}
	var m ownedAgents
	var packer batch.Packer
	var u msg.Update
	var buffer []byte
	allocs := testing.AllocsPerRun(5, func() {
		u, _ = packer.Pack(agents, 1<<20)
		u.Seq = 1
		m.record(&u, time.Time{})
		buffer, _ = msg.AppendEncode(buffer[:0], &u)
	})
	if allocs > 40 || m.len() != len(agents) {
		t.Errorf("%v allocations for %d agents", allocs, m.len())
	}
}
