package world

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/base/idmap"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/world/agents"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Why a row is refused.
var (
	errPosition = msg.Errorf(msg.CodeInvalid, "the position must be finite and within %g of the origin", msg.MaxCoordinate)
	errStrength = msg.Errorf(msg.CodeInvalid, "the strength must be from 0 to %d", msg.MaxStrength)
	errFacing   = msg.Errorf(msg.CodeInvalid, "the facing must be a finite number of degrees")
	errIndex    = msg.Errorf(msg.CodeInvalid, "the faction or profile index is past the end of its list of names")
)

// A name is a faction or profile of an update, looked up.
type name struct {
	index uint8
	err   *msg.Error
}

// resolve looks names up. One that a reload under way is about to drop is refused.
func (w *World) resolve(names []string, find func(*config.Config, string) (int, error)) []name {
	resolved := make([]name, len(names))
	for i, text := range names {
		index, err := find(w.Config(), text)
		if coming := w.Coming(); coming != nil && err == nil {
			_, err = find(coming, text)
		}
		resolved[i].index = uint8(index)
		if err != nil {
			resolved[i].err = msg.Errorf(msg.CodeUnknownName, "%v", err)
		}
	}
	return resolved
}

// A rowReader turns an update's rows into records.
type rowReader struct {
	*msg.Update
	factions, profiles []name
	up                 graph.Axis
	nowMS              int64
	bare               bool // it has no strength, facing or time to live
}

// read fills in what a row says of its agent.
func (r *rowReader) read(row int, record *snapshot.Record) *msg.Error {
	faction, profile := batch.FactionIndex(r.Update, row), batch.ProfileIndex(r.Update, row)
	x, y, z := batch.Position(r.Update, row) // not as an array, which would be copied through memory
	switch {
	case faction >= len(r.factions) || profile >= len(r.profiles):
		return errIndex
	case r.factions[faction].err != nil:
		return r.factions[faction].err
	case r.profiles[profile].err != nil:
		return r.profiles[profile].err
	case !inRange(x, y, z):
		return errPosition
	}
	if r.up == graph.UpZ {
		y, z = z, y
	}
	record.Pos[0], record.Pos[1], record.Pos[2] = geom.Thousandths(x), geom.Thousandths(y), geom.Thousandths(z)
	record.Faction, record.Profile = r.factions[faction].index, r.profiles[profile].index
	record.Facing, record.Strength, record.Expires = 0, influence.StrengthOne, 0
	if r.bare {
		return nil
	}
	strength, facing := batch.Strength(r.Update, row), batch.Facing(r.Update, row)
	switch {
	case !(strength >= 0 && strength <= msg.MaxStrength):
		return errStrength
	case !(math.Abs(facing) <= math.MaxFloat32):
		return errFacing
	}
	record.Facing, record.Strength = FixFacing(facing), FixStrength(strength)
	if ttl := batch.TTL(r.Update, row); ttl > 0 {
		record.Expires = r.nowMS + ttl.Milliseconds()
	}
	return nil
}

func inRange(x, y, z float64) bool {
	return math.Abs(x) <= msg.MaxCoordinate && math.Abs(y) <= msg.MaxCoordinate && math.Abs(z) <= msg.MaxCoordinate
}

// FixFacing returns a facing in degrees as a record keeps it.
func FixFacing(degrees float64) uint16 {
	if degrees < 0 || degrees >= 360 {
		degrees = math.Mod(degrees, 360) + 360
	}
	return uint16(int(float64(degrees*100)+0.5) % 36000)
}

// FixStrength returns a strength, which is in range, as a record keeps it.
func FixStrength(strength float64) int32 { return int32(float64(strength*influence.StrengthOne) + 0.5) }

func (w *World) changeAgents(u *msg.Update, by ordering.Author, b *unacked, nowMS int64) {
	reader := rowReader{
		Update: u, up: w.Config().Level.Up(), nowMS: nowMS, bare: len(u.Strength)+len(u.Facing)+len(u.TTL) == 0,
		factions: w.resolve(u.Factions, (*config.Config).Faction),
		profiles: w.resolve(u.Profiles, (*config.Config).Profile),
	}
	record := snapshot.Record{Seq: by.Seq}
	record.Writer = by.Writer
	switch u.Op {
	case msg.OpPut:
		record.State = snapshot.Ownerless
	case msg.OpRemove:
		record.State, record.Expires = snapshot.Tombstone, int64(w.head.Tick)+ordering.Horizon+1
	default:
		record.State = snapshot.Owned
	}
	change := agents.Change{Author: by, Claim: u.Op == msg.OpClaim, Arrival: b.arrival, NextTick: w.head.Tick + 1}
	prev := int32(agents.NoSlot)
	var guesses [idmap.Group]int32
	for row := range u.Len() {
		if row%idmap.Group == 0 {
			w.table.Guess(guesses[:min(idmap.Group, u.Len()-row)], u.IDs[8*row:], prev)
		}
		var err *msg.Error
		slot := int32(agents.NoSlot)
		record.ID = u.ID(row)
		if record.State.Live() {
			err = reader.read(row, &record)
		}
		if err == nil {
			slot, err = w.table.Write(&record, &change, guesses[row%idmap.Group])
		}
		if err != nil {
			b.refuse(row, err)
		} else {
			prev = slot
		}
		b.slots = append(b.slots, slot)
	}
}
