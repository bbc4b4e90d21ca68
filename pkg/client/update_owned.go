package client

import (
	"encoding/binary"
	"runtime"
	"strings"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/idmap"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// maxOwned bounds the agents that one client owns. Past it, updates are refused.
	maxOwned = 1 << 23
	// packRows is the most agents in one update of a restore.
	packRows = 1 << 14
)

// ownedAgents is the client's own copy of the agents that it owns, as it last sent
// them, in about 100 bytes each. The client's mutex guards it.
type ownedAgents struct {
	slots   idmap.Map
	entries []entry     // by slot
	orders  []keptOrder // by slot, as far as any has had one
	free    []int32
	names   nameTable
	// origin is what expiry times count from, and firstExpiry is no later than
	// the earliest of them, or 0 if there is none.
	origin      time.Time
	firstExpiry time.Duration
}

// An entry holds no pointer, so the collector does not scan a million of them.
type entry struct {
	id               msg.AgentID
	seq              uint64 // of the update that wrote it; 0 in a free slot
	at               msg.Point
	expires          time.Duration // 0: never
	strength, facing float32
	faction, profile uint32 // in names
}

func (o *ownedAgents) len() int { return o.slots.Len() }

func (o *ownedAgents) holds(id msg.AgentID) bool {
	_, known := o.slots.Get(id)
	return known
}

// record copies the rows of an upsert or claim.
func (o *ownedAgents) record(u *msg.Update, now time.Time) {
	if o.origin.IsZero() {
		o.origin = now
	}
	o.names.compact(o.entries)
	var factions, profiles [256]uint32
	o.names.number(factions[:], u.Factions)
	o.names.number(profiles[:], u.Profiles)
	age := now.Sub(o.origin)

	slot := int32(-1)
	var guesses [idmap.Group]int32
	first := o.recordRun(u, &factions, &profiles)
	for row := first; row < u.Len(); row++ {
		k := (row - first) % idmap.Group
		if k == 0 {
			o.guess(guesses[:min(idmap.Group, u.Len()-row)], u, row, slot)
		}
		id := u.ID(row)
		if slot = guesses[k]; !o.has(slot, id) {
			slot = o.slotOf(id)
		}
		e := &o.entries[slot]
		e.id, e.seq, e.expires = id, u.Seq, 0
		e.at[0], e.at[1], e.at[2] = batch.Position(u, row)
		e.strength, e.facing = float32(batch.Strength(u, row)), float32(batch.Facing(u, row))
		e.faction, e.profile = factions[batch.FactionIndex(u, row)], profiles[batch.ProfileIndex(u, row)]
		if ttl := batch.TTL(u, row); ttl > 0 {
			e.expires = age + ttl
			o.expiresAt(e.expires)
		}
	}
}

// recordRun is record for the commonest rows: the leading ones of a plain update, for as long as their
// agents are in the order in which they first came. It returns how many that was.
func (o *ownedAgents) recordRun(u *msg.Update, factions, profiles *[256]uint32) (rows int) {
	if u.Len() == 0 || !batch.IsPlain(u) {
		return 0
	}
	first, known := o.slots.Get(u.ID(0))
	if !known {
		return 0
	}
	entries := o.entries[first:min(len(o.entries), int(first)+u.Len())]
	ids, pos, seq := u.IDs, u.Pos, u.Seq
	for row := range entries {
		e := &entries[row]
		if uint64(e.id) != binary.LittleEndian.Uint64(ids[8*row:8*row+8:8*row+8]) || e.seq == 0 {
			return row
		}
		x, y, z := batch.PlainPosition(pos, row)
		e.seq, e.expires, e.strength, e.facing = seq, 0, 1, 0
		e.at[0], e.at[1], e.at[2] = float64(x), float64(y), float64(z)
		e.faction, e.profile = factions[uint8(batch.FactionIndex(u, row))], profiles[uint8(batch.ProfileIndex(u, row))]
	}
	return len(entries)
}

func (o *ownedAgents) has(slot int32, id msg.AgentID) bool {
	return int(slot) < len(o.entries) && o.entries[slot].id == id && o.entries[slot].seq != 0
}

// guess sets slots to the likely ones of an update's rows, from first on, and has their
// entries fetched from memory together.
func (o *ownedAgents) guess(slots []int32, u *msg.Update, first int, prev int32) {
	if o.slots.Guess(slots, u.IDs[8*first:], prev, o.has) {
		return
	}
	sum := uint64(0)
	for _, slot := range slots {
		sum += uint64(o.entries[slot].id) + uint64(o.entries[slot].profile)
	}
	runtime.KeepAlive(sum)
}

func (o *ownedAgents) expiresAt(t time.Duration) {
	if o.firstExpiry == 0 || t < o.firstExpiry {
		o.firstExpiry = t
	}
}

// slotOf returns an agent's slot, giving it one if it has none.
func (o *ownedAgents) slotOf(id msg.AgentID) int32 {
	slot, known := o.slots.Get(id)
	if known {
		return slot
	}
	if last := len(o.free) - 1; last >= 0 {
		slot, o.free = o.free[last], o.free[:last]
	} else {
		slot, o.entries = int32(len(o.entries)), append(o.entries, entry{})
	}
	o.slots.Set(id, slot)
	return slot
}

func (o *ownedAgents) release(slot int32) {
	o.slots.Delete(o.entries[slot].id)
	o.entries[slot] = entry{}
	if int(slot) < len(o.orders) {
		o.orders[slot] = keptOrder{}
	}
	o.free = append(o.free, slot)
}

// drop forgets the agents of a removal or put.
func (o *ownedAgents) drop(u *msg.Update) {
	for row := range u.Len() {
		if slot, known := o.slots.Get(u.ID(row)); known {
			o.release(slot)
		}
	}
}

// forgetRefused forgets and returns the agents in the refused rows of u, but
// not those written after the update numbered seq.
func (o *ownedAgents) forgetRefused(u *msg.Update, refused []msg.RowGroup, seq uint64) (forgotten []msg.AgentID) {
	for _, group := range refused {
		for _, row := range batch.Rows(group, u.Len()) {
			if slot, known := o.slots.Get(u.ID(row)); known && o.entries[slot].seq <= seq {
				o.release(slot)
				forgotten = append(forgotten, u.ID(row))
			}
		}
	}
	return forgotten
}

// expire forgets the agents whose time to live is over.
func (o *ownedAgents) expire(now time.Time) {
	age := now.Sub(o.origin)
	if o.firstExpiry == 0 || o.firstExpiry > age {
		return
	}
	o.firstExpiry = 0
	for slot := range o.entries {
		if expires := o.entries[slot].expires; expires > age {
			o.expiresAt(expires)
		} else if expires != 0 {
			o.release(int32(slot))
		}
	}
}

// pack packs the agents from a slot on, each with the time it has left to live,
// and returns the slot to go on from. The Update has no rows after the last agent.
func (o *ownedAgents) pack(from, maxBytes int, now time.Time) (u msg.Update, next int) {
	o.expire(now)
	var agents []msg.Agent
	var slots []int
	for slot := from; slot < len(o.entries) && len(agents) < packRows; slot++ {
		e := &o.entries[slot]
		if e.seq == 0 {
			continue
		}
		agent := msg.Agent{
			ID: e.id, At: e.at, Strength: new(float64(e.strength)), Facing: float64(e.facing),
			Faction: o.names.list[e.faction], Profile: o.names.list[e.profile],
		}
		if e.expires != 0 {
			agent.TTL = e.expires - now.Sub(o.origin)
		}
		agents, slots = append(agents, agent), append(slots, slot)
	}
	u, n := batch.Pack(agents, maxBytes)
	if n == 0 {
		return u, len(o.entries)
	}
	return u, slots[n-1] + 1
}

// A nameTable numbers faction and profile names.
type nameTable struct {
	list    []string
	numbers map[string]uint32
	inUse   int // at the last compaction
}

func (t *nameTable) number(dst []uint32, names []string) {
	for i, name := range names {
		dst[i] = t.numberOf(name)
	}
}

func (t *nameTable) numberOf(name string) uint32 {
	number, known := t.numbers[name]
	if !known {
		if t.numbers == nil {
			t.numbers = map[string]uint32{}
		}
		name = strings.Clone(name) // it may be a small piece of a large string
		number = uint32(len(t.list))
		t.list, t.numbers[name] = append(t.list, name), number
	}
	return number
}

// compact renumbers the entries once mistyped names have piled up.
func (t *nameTable) compact(entries []entry) {
	const slack = 1024
	if len(t.list) < 2*t.inUse+slack {
		return
	}
	old := t.list
	*t = nameTable{}
	for i := range entries {
		if e := &entries[i]; e.seq != 0 {
			e.faction, e.profile = t.numberOf(old[e.faction]), t.numberOf(old[e.profile])
		}
	}
	t.inUse = len(t.list)
}
