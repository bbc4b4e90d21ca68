package msg

import (
	"encoding/binary"
	"math"
	"time"
)

// maxUpdateNames is how many factions or profiles a uint8 column can tell apart.
const maxUpdateNames = 256

// Check refuses an Update that is wrong as a whole: its operation, its owner's
// name, the lengths of its columns or its size. After it, the row accessors
// cannot go out of range for a row below Len: ID for any operation, and the
// others for OpUpsert, OpClaim and OpPut. What the rows hold is not checked.
func (u *Update) Check() *Error {
	switch u.Op {
	case OpPing, OpHello, OpBye, OpUpsert, OpClaim, OpPut, OpRemove, OpGates:
	default:
		return Errorf(CodeInvalid, "unknown op %.64q (valid: ping, hello, bye, upsert, claim, put, remove, gates)", u.Op)
	}
	anonymousPing := u.Op == OpPing && u.Owner == "" && u.Session == 0
	if !ValidName(u.Owner) && !anonymousPing {
		return Errorf(CodeInvalid, "owner %.80q is not 1 to %d letters, digits, '_' or '-'", u.Owner, MaxNameBytes)
	}
	if len(u.Gates) > 0 && u.Op != OpGates {
		return Errorf(CodeInvalid, "op %s takes no gates", u.Op)
	}
	if len(u.Gates) > MaxGates {
		return Errorf(CodeLimit, "%d gates in one update; the limit is %d", len(u.Gates), MaxGates)
	}
	if len(u.IDs)%8 != 0 {
		return Errorf(CodeInvalid, "ids has %d bytes, which is not 8 for each row", len(u.IDs))
	}
	if u.Len() > MaxUpdateRows {
		return Errorf(CodeLimit, "%d rows in one update; the limit is %d", u.Len(), MaxUpdateRows)
	}
	switch u.Op {
	case OpUpsert, OpClaim, OpPut:
		return u.checkColumns()
	case OpRemove:
		return nil
	}
	if u.Len() > 0 {
		return Errorf(CodeInvalid, "op %s takes no ids", u.Op)
	}
	return nil
}

func (u *Update) checkColumns() *Error {
	rows := u.Len()
	if len(u.Pos) != 12*rows && len(u.Pos) != 24*rows {
		return Errorf(CodeInvalid, "pos has %d bytes; %d rows need %d as float32 or %d as float64", len(u.Pos), rows, 12*rows, 24*rows)
	}
	optional := [...]struct {
		name        string
		size, width int
	}{
		{"faction", len(u.Faction), 1},
		{"profile", len(u.Profile), 1},
		{"strength", len(u.Strength), 4},
		{"facing", len(u.Facing), 4},
		{"ttl_ms", len(u.TTL), 4},
	}
	for _, c := range optional {
		if c.size != 0 && c.size != c.width*rows {
			return Errorf(CodeInvalid, "%s has %d bytes; %d rows need %d", c.name, c.size, rows, c.width*rows)
		}
	}
	if max(len(u.Factions), len(u.Profiles)) > maxUpdateNames {
		return Errorf(CodeLimit, "factions and profiles may each list at most %d names", maxUpdateNames)
	}
	if rows > 0 && min(len(u.Factions), len(u.Profiles)) == 0 {
		return Errorf(CodeInvalid, "factions and profiles must each list at least one name")
	}
	return nil
}

// Len returns the number of agent rows.
func (u *Update) Len() int { return len(u.IDs) / 8 }

// ID returns the agent of row i.
func (u *Update) ID(i int) AgentID { return AgentID(binary.LittleEndian.Uint64(u.IDs[8*i:])) }

// Position returns the position of row i.
func (u *Update) Position(i int) (x, y, z float64) {
	if len(u.Pos) == 3*len(u.IDs) {
		b := u.Pos[24*i:][:24]
		return float64At(b), float64At(b[8:]), float64At(b[16:])
	}
	b := u.Pos[12*i:][:12]
	return float32At(b), float32At(b[4:]), float32At(b[8:])
}

// FactionIndex returns the index into Factions of row i. In a bad row it is out of range.
func (u *Update) FactionIndex(i int) int {
	if len(u.Faction) == 0 {
		return 0
	}
	return int(u.Faction[i])
}

// ProfileIndex returns the index into Profiles of row i. In a bad row it is out of range.
func (u *Update) ProfileIndex(i int) int {
	if len(u.Profile) == 0 {
		return 0
	}
	return int(u.Profile[i])
}

// StrengthOf returns the strength of row i.
func (u *Update) StrengthOf(i int) float64 {
	if len(u.Strength) == 0 {
		return 1
	}
	return float32At(u.Strength[4*i:])
}

// FacingOf returns the facing of row i, in degrees.
func (u *Update) FacingOf(i int) float64 {
	if len(u.Facing) == 0 {
		return 0
	}
	return float32At(u.Facing[4*i:])
}

// TTLOf returns the time to live of row i, or 0 if it has none.
func (u *Update) TTLOf(i int) time.Duration {
	if len(u.TTL) == 0 {
		return 0
	}
	return time.Duration(binary.LittleEndian.Uint32(u.TTL[4*i:])) * time.Millisecond
}

// sizeHint lets Encode allocate once.
func (u Update) sizeHint() int {
	columns := len(u.IDs) + len(u.Pos) + len(u.Faction) + len(u.Profile) + len(u.Strength) + len(u.Facing) + len(u.TTL)
	return 256 + columns + (MaxNameBytes+2)*(len(u.Factions)+len(u.Profiles))
}

func float32At(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) }

func float64At(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }
