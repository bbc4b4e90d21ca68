// Package batch packs agents into the columns of a msg.Update, reads them back,
// and merges the replies into a msg.Ack. The SDK and the in-process engine share
// it, so both round and refuse in the same way.
package batch

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// MaxTTL is the longest time to live that the column holds.
	MaxTTL = math.MaxUint32 * time.Millisecond
	// envelopeBytes is enough for all of an encoded Update but its columns and names.
	envelopeBytes = 320
	// maxNames is how many factions or profiles a uint8 column can tell apart.
	maxNames = 256
)

// Pack packs the leading agents into the columns of an Update, as many as fit
// msg.MaxUpdateRows and, once encoded, maxBytes (0: no limit). It returns their
// number, which is at least 1 unless there are none. The caller sets the
// operation, owner, session, sequence number and tick.
//
// Whoever reads the columns and rounds them as the coordinator does gets the
// same as by rounding the agents themselves. A row that the columns cannot hold
// is packed so that its reader refuses that row alone; Reword then says why.
func Pack(agents []msg.Agent, maxBytes int) (u msg.Update, n int) {
	var p Packer
	return p.Pack(agents, maxBytes)
}

// PackIDs is Pack for a removal.
func PackIDs(ids []msg.AgentID, maxBytes int) (u msg.Update, n int) {
	n = min(len(ids), msg.MaxUpdateRows)
	if maxBytes > 0 {
		n = min(n, max(1, (maxBytes-envelopeBytes)/8))
	}
	u = msg.Update{V: msg.Version, IDs: make([]byte, 0, 8*n)}
	for _, id := range ids[:n] {
		u.IDs = binary.LittleEndian.AppendUint64(u.IDs, uint64(id))
	}
	return u, n
}

// A Packer packs into memory that it reuses. The zero value is ready.
type Packer struct {
	factions, profiles nameColumn
	columns            []byte
}

// Pack is as the function Pack, but the Update is good only until the next call.
func (p *Packer) Pack(agents []msg.Agent, maxBytes int) (u msg.Update, n int) {
	if maxBytes <= 0 {
		maxBytes = math.MaxInt
	}
	// No row is smaller than a plain one, so no more than this many can fit.
	agents = agents[:min(len(agents), msg.MaxUpdateRows, 1+maxBytes/layout{}.rowBytes())]
	p.columns = slices.Grow(p.columns[:0], len(agents)*layout{}.rowBytes())
	ids, pos := p.column(8*len(agents)), p.column(12*len(agents))
	n, has := p.fill(ids, pos, agents, maxBytes)
	agents = agents[:n]
	u = msg.Update{V: msg.Version, IDs: ids[: 8*n : 8*n], Pos: pos[: 12*n : 12*n]}
	u.Factions, u.Faction = p.factions.result(n)
	u.Profiles, u.Profile = p.profiles.result(n)
	if has.wide {
		u.Pos = p.widePositions(agents)
	}
	if has.strength {
		u.Strength = p.words(agents, func(a *msg.Agent) uint32 { return math.Float32bits(strengthOf(a)) })
	}
	if has.facing {
		u.Facing = p.words(agents, func(a *msg.Agent) uint32 { return math.Float32bits(facingOf(a)) })
	}
	if has.ttl {
		u.TTL = p.words(agents, ttlOf)
	}
	return u, n
}

// A layout says which of the optional columns a run of agents needs.
type layout struct {
	wide, strength, facing, ttl bool
}

// rowBytes leaves out the faction and profile columns.
func (l layout) rowBytes() int {
	size := 8 + 12
	if l.wide {
		size += 12
	}
	for _, present := range [...]bool{l.strength, l.facing, l.ttl} {
		if present {
			size += 4
		}
	}
	return size
}

// fill finds how many agents fit and their layout. As agents are large, the same
// pass numbers their names and fills in their ids and narrow positions.
func (p *Packer) fill(ids, pos []byte, agents []msg.Agent, maxBytes int) (n int, has layout) {
	p.factions.reset(len(agents))
	p.profiles.reset(len(agents))
	fit := 0 // the rows that there is room for, with the layout and the names so far
	for i := range agents {
		a := &agents[i]
		x, y, z := a.At[0], a.At[1], a.At[2]
		usual := i < fit && (has.wide || float64(x*x)+float64(y*y)+float64(z*z) < alwaysNarrow*alwaysNarrow) &&
			(has.strength || a.Strength == nil) && (has.facing || a.Facing == 0) && (a.TTL == 0 || has.ttl && !badTTL(a.TTL)) &&
			p.factions.quick(i, a.Faction) && p.profiles.quick(i, a.Profile)
		if !usual {
			next, named := p.admit(i, a, has)
			fit = (maxBytes - envelopeBytes - p.factions.bytes - p.profiles.bytes) / (next.rowBytes() + 2)
			if !named || i >= fit && i > 0 {
				return i, has
			}
			has = next
		}
		binary.LittleEndian.PutUint64(ids[8*i:8*i+8:8*i+8], uint64(a.ID))
		at := pos[12*i : 12*i+12 : 12*i+12]
		binary.LittleEndian.PutUint32(at, math.Float32bits(narrow(x)))
		binary.LittleEndian.PutUint32(at[4:], math.Float32bits(narrow(y)))
		binary.LittleEndian.PutUint32(at[8:], math.Float32bits(narrow(z)))
	}
	return len(agents), has
}

// admit numbers the names of row i, unless there are too many, and returns the layout that has room for it.
func (p *Packer) admit(i int, a *msg.Agent, has layout) (next layout, named bool) {
	return layout{
		wide:     has.wide || !(fitsFloat32(a.At[0]) && fitsFloat32(a.At[1]) && fitsFloat32(a.At[2])),
		strength: has.strength || a.Strength != nil && *a.Strength != 1 || badTTL(a.TTL),
		facing:   has.facing || a.Facing != 0,
		ttl:      has.ttl || a.TTL != 0,
	}, p.factions.set(i, a.Faction) && p.profiles.set(i, a.Profile)
}

// column takes size more bytes. If the memory has to grow, the earlier columns stay where they are.
func (p *Packer) column(size int) []byte {
	start := len(p.columns)
	p.columns = slices.Grow(p.columns, size)[:start+size]
	return p.columns[start : start+size : start+size]
}

func (p *Packer) words(agents []msg.Agent, word func(*msg.Agent) uint32) []byte {
	column := p.column(4 * len(agents))
	for i := range agents {
		binary.LittleEndian.PutUint32(column[4*i:], word(&agents[i]))
	}
	return column
}

func (p *Packer) widePositions(agents []msg.Agent) []byte {
	column := p.column(24 * len(agents))
	for i := range agents {
		for axis, x := range &agents[i].At {
			binary.LittleEndian.PutUint64(column[24*i+8*axis:], math.Float64bits(x))
		}
	}
	return column
}

// narrow returns the float32 nearest to x rounded to thousandths.
func narrow(x float64) float32 { return float32(math.RoundToEven(x*1000) * 0.001) }

// IsNarrow reports whether three float32 keep every thousandth of a point.
func IsNarrow(p *msg.Point) bool { return fitsFloat32(p[0]) && fitsFloat32(p[1]) && fitsFloat32(p[2]) }

// Below alwaysNarrow, a float32 is never as much as half a thousandth away.
const alwaysNarrow = 16383

// fitsFloat32 reports whether narrow keeps every thousandth of x.
func fitsFloat32(x float64) bool { return x*x < alwaysNarrow*alwaysNarrow || survivesNarrowing(x) }

func survivesNarrowing(x float64) bool {
	return math.Abs(x) < msg.MaxCoordinate && math.RoundToEven(float64(narrow(x))*1000) == math.RoundToEven(x*1000)
}

// strengthOf rounds to 1/256, which a float32 holds exactly. A strength out of
// range stays out of range, and a row with a bad TTL gets NaN to have it refused.
func strengthOf(a *msg.Agent) float32 {
	switch {
	case badTTL(a.TTL):
		return float32(math.NaN())
	case a.Strength == nil:
		return 1
	case *a.Strength < 0:
		return min(float32(*a.Strength), -math.SmallestNonzeroFloat32)
	case *a.Strength > msg.MaxStrength:
		return max(float32(*a.Strength), math.Nextafter32(msg.MaxStrength, math.MaxFloat32))
	}
	return float32(math.Round(*a.Strength*256) / 256)
}

// facingOf rounds to a hundredth of a degree from 0 up to 360. An infinity becomes NaN.
func facingOf(a *msg.Agent) float32 {
	degrees := a.Facing
	if degrees < 0 || degrees >= 360 {
		degrees = math.Mod(degrees, 360) + 360
	}
	if math.IsNaN(degrees) {
		return float32(degrees)
	}
	return float32(int(float64(degrees*100)+0.5)%36000) / 100
}

// ttlOf rounds up, since 0 would mean for ever.
func ttlOf(a *msg.Agent) uint32 {
	if badTTL(a.TTL) {
		return 0
	}
	return uint32((a.TTL + time.Millisecond - 1) / time.Millisecond)
}

func badTTL(ttl time.Duration) bool { return ttl < 0 || ttl > MaxTTL }
