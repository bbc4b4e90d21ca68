package batch

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Check refuses an Update that is wrong as a whole: its operation, its owner's
// name, the lengths of its columns or its size. After it, a row below u.Len can
// be read: its id for any operation, and the rest for an upsert, claim or put.
// What the rows hold is not checked.
func Check(u *msg.Update) *msg.Error {
	switch u.Op {
	case msg.OpPing, msg.OpHello, msg.OpBye, msg.OpUpsert, msg.OpClaim, msg.OpPut, msg.OpRemove,
		msg.OpGates, msg.OpShapedGates, msg.OpObstacles, msg.OpPatches, msg.OpOrders:
	default:
		return msg.Errorf(msg.CodeInvalid, "unknown op %.64q (valid: ping, hello, bye, upsert, claim, put, remove, gates, shaped_gates, obstacles, patches, orders)", u.Op)
	}
	anonymousPing := u.Op == msg.OpPing && u.Owner == "" && u.Session == 0
	if !msg.ValidName(u.Owner) && !anonymousPing {
		return msg.Errorf(msg.CodeInvalid, "owner %.80q is not 1 to %d letters, digits, '_' or '-'", u.Owner, msg.MaxNameBytes)
	}
	if err := checkGround(u); err != nil {
		return err
	}
	if len(u.IDs)%8 != 0 {
		return msg.Errorf(msg.CodeInvalid, "ids has %d bytes, which is not 8 for each row", len(u.IDs))
	}
	if u.Len() > msg.MaxUpdateRows {
		return msg.Errorf(msg.CodeLimit, "%d rows in one update; the limit is %d", u.Len(), msg.MaxUpdateRows)
	}
	switch u.Op {
	case msg.OpUpsert, msg.OpClaim, msg.OpPut:
		return checkColumns(u)
	case msg.OpOrders:
		return checkOrders(u)
	case msg.OpRemove:
		return nil
	}
	if u.Len() > 0 {
		return msg.Errorf(msg.CodeInvalid, "op %s takes no ids", u.Op)
	}
	return nil
}

func checkColumns(u *msg.Update) *msg.Error {
	rows := u.Len()
	if len(u.Pos) != 12*rows && len(u.Pos) != 24*rows {
		return msg.Errorf(msg.CodeInvalid, "pos has %d bytes; %d rows need %d as float32 or %d as float64", len(u.Pos), rows, 12*rows, 24*rows)
	}
	optional := []columnSize{
		{"faction", len(u.Faction), 1},
		{"profile", len(u.Profile), 1},
		{"strength", len(u.Strength), 4},
		{"facing", len(u.Facing), 4},
		{"ttl_ms", len(u.TTL), 4},
	}
	if err := checkWidths(rows, optional); err != nil {
		return err
	}
	if max(len(u.Factions), len(u.Profiles)) > maxNames {
		return msg.Errorf(msg.CodeLimit, "factions and profiles may each list at most %d names", maxNames)
	}
	if rows > 0 && min(len(u.Factions), len(u.Profiles)) == 0 {
		return msg.Errorf(msg.CodeInvalid, "factions and profiles must each list at least one name")
	}
	return nil
}

// A columnSize is the bytes that an optional column has, and that one row takes.
type columnSize struct {
	name        string
	size, width int
}

func checkWidths(rows int, columns []columnSize) *msg.Error {
	for _, c := range columns {
		if c.size != 0 && c.size != c.width*rows {
			return msg.Errorf(msg.CodeInvalid, "%s has %d bytes; %d rows need %d", c.name, c.size, rows, c.width*rows)
		}
	}
	return nil
}

// Position returns the position of row i.
func Position(u *msg.Update, i int) (x, y, z float64) {
	if len(u.Pos) == 3*len(u.IDs) {
		b := u.Pos[24*i:][:24]
		return float64At(b), float64At(b[8:]), float64At(b[16:])
	}
	b := u.Pos[12*i:][:12]
	return float32At(b), float32At(b[4:]), float32At(b[8:])
}

// IsPlain reports whether an update's agents have float32 positions, and no strength, facing or time to live.
func IsPlain(u *msg.Update) bool {
	return len(u.Pos) == 12*u.Len() && len(u.Strength)+len(u.Facing)+len(u.TTL) == 0
}

// PlainPosition is Position for the Pos of a plain update.
func PlainPosition(pos []byte, i int) (x, y, z float32) {
	at := pos[12*i : 12*i+12 : 12*i+12]
	le := binary.LittleEndian
	return math.Float32frombits(le.Uint32(at)), math.Float32frombits(le.Uint32(at[4:])), math.Float32frombits(le.Uint32(at[8:]))
}

// FactionIndex returns the index into Factions of row i. In a bad row it is out of range.
func FactionIndex(u *msg.Update, i int) int {
	if len(u.Faction) == 0 {
		return 0
	}
	return int(u.Faction[i])
}

// ProfileIndex returns the index into Profiles of row i. In a bad row it is out of range.
func ProfileIndex(u *msg.Update, i int) int {
	if len(u.Profile) == 0 {
		return 0
	}
	return int(u.Profile[i])
}

// Strength returns the strength of row i.
func Strength(u *msg.Update, i int) float64 {
	if len(u.Strength) == 0 {
		return 1
	}
	return float32At(u.Strength[4*i:])
}

// Facing returns the facing of row i, in degrees.
func Facing(u *msg.Update, i int) float64 {
	if len(u.Facing) == 0 {
		return 0
	}
	return float32At(u.Facing[4*i:])
}

// TTL returns the time to live of row i, or 0 if it has none.
func TTL(u *msg.Update, i int) time.Duration {
	if len(u.TTL) == 0 {
		return 0
	}
	return time.Duration(binary.LittleEndian.Uint32(u.TTL[4*i:])) * time.Millisecond
}

func float32At(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) }

func float64At(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }
