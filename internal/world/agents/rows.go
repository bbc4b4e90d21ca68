package agents

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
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

// A Name is a faction or profile of an update, looked up.
type Name struct {
	Index uint8
	Err   *msg.Error
}

// Rows are an update about agents that has passed batch.Check, and what its rows mean in a world.
type Rows struct {
	*msg.Update
	Factions, Profiles []Name
	Up                 graph.Axis
	NowMS              int64
	// State is the one that each row gives its agent. ForgetAt is the Expires of a Tombstone.
	State    snapshot.State
	ForgetAt int64
}

// bare reports whether the rows have no strength, facing or time to live.
func (r *Rows) bare() bool { return len(r.Strength)+len(r.Facing)+len(r.TTL) == 0 }

// read fills in what a row says of its agent.
func (r *Rows) read(row int, record *snapshot.Record) *msg.Error {
	faction, profile := batch.FactionIndex(r.Update, row), batch.ProfileIndex(r.Update, row)
	x, y, z := batch.Position(r.Update, row) // not as an array, which would be copied through memory
	switch {
	case faction >= len(r.Factions) || profile >= len(r.Profiles):
		return errIndex
	case r.Factions[faction].Err != nil:
		return r.Factions[faction].Err
	case r.Profiles[profile].Err != nil:
		return r.Profiles[profile].Err
	case !inRange(x, y, z):
		return errPosition
	}
	if r.Up == graph.UpZ {
		y, z = z, y
	}
	record.Pos[0], record.Pos[1], record.Pos[2] = thousandths(x), thousandths(y), thousandths(z)
	record.Faction, record.Profile = r.Factions[faction].Index, r.Profiles[profile].Index
	record.Facing, record.Strength, record.Expires = 0, influence.StrengthOne, 0
	if r.bare() {
		return nil
	}
	var ok bool
	if record.Strength, record.Facing, ok = r.bearing(row); !ok {
		if !strengthInRange(batch.Strength(r.Update, row)) {
			return errStrength
		}
		return errFacing
	}
	if ttl := batch.TTL(r.Update, row); ttl > 0 {
		record.Expires = r.NowMS + ttl.Milliseconds()
	}
	return nil
}

// bearing returns a row's strength and facing, unless one is out of range.
func (r *Rows) bearing(row int) (strength int32, facing uint16, ok bool) {
	s, f := batch.Strength(r.Update, row), batch.Facing(r.Update, row)
	if !strengthInRange(s) || !(math.Abs(f) <= math.MaxFloat32) {
		return 0, 0, false
	}
	return FixStrength(s), FixFacing(f), true
}

func strengthInRange(s float64) bool { return s >= 0 && s <= msg.MaxStrength }

// thousandths is geom.Thousandths for a coordinate that is in range. Adding 1.5 times 2^52 leaves
// no bits after the point, so the sum is rounded to even.
func thousandths(x float64) int64 {
	const shifter = 3 << 51
	return int64(math.Float64bits(float64(x*1000)+shifter) - math.Float64bits(shifter))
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
