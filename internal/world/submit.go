package world

import (
	"math"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/base/idmap"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/config"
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
	errFull     = msg.Errorf(msg.CodeLimit, "the world is full, counting recent removals; raise the coordinator's --max-agents")
	errNotOwner = msg.Errorf(msg.CodeNotOwner, "the agent belongs to another client; claim it to take it over")
	errConflict = msg.Errorf(msg.CodeConflict, "another client changed it after this update was made; send it again if it should win")
)

// Submit takes an update in. If it is to be answered at once, Submit returns
// the reply, whose Tick the caller lowers to one that is committed. If not, it
// returns nil, and a later Finish gives the reply, addressed to to.
func (w *World) Submit(u *msg.Update, to string, now time.Time) *msg.UpdateReply {
	reply := w.reply()
	if reply.Error = u.Check(); reply.Error != nil {
		return &reply
	}
	writer := xxhash.Sum64String(u.Owner)
	inSession := w.owners.hear(writer, u.Session, now)
	switch {
	case u.Op == msg.OpHello:
		reply.Session, reply.Error = w.owners.open(writer, w.newSessionID(), now)
		reply.OwnerTimeoutMS = w.options.OwnerTimeout.Milliseconds()
	case !inSession && (u.Op == msg.OpUpsert || u.Op == msg.OpClaim || u.Op == msg.OpBye || u.Op == msg.OpPing && u.Session != 0):
		reply.Error = msg.Errorf(msg.CodeUnknownOwner, "the session has ended and its agents are gone; say hello and send them again")
	case u.Op == msg.OpPing:
	case u.Op != msg.OpBye && (u.Tick > w.head.Tick || u.Tick+Horizon < w.head.Tick):
		reply.Error = msg.Errorf(msg.CodeStale, "the update was made at tick %d, which is not among the last %d; make it again", u.Tick, Horizon)
	case len(w.waiting) >= maxWaitingBatches || w.rowsHeld+u.Len() > maxWaitingRows:
		reply.Error = msg.Errorf(msg.CodeOverloaded, "too many updates are waiting for a tick; send fewer, or add propagators")
	default:
		w.takeIn(u, writer, w.newBatch(to, u.Op), now)
		return nil
	}
	return &reply
}

func (w *World) takeIn(u *msg.Update, writer uint64, b *batch, now time.Time) {
	by := author{writer: writer, seq: u.Seq, tick: u.Tick}
	switch u.Op {
	case msg.OpBye:
		w.owners.close(writer)
		w.removeOrphans(b)
	case msg.OpGates:
		w.changeGates(u.Gates, by, b)
	default:
		w.changeAgents(u, by, b, max(w.head.TimeMS, now.UnixMilli()))
	}
	w.waiting = append(w.waiting, b)
	w.rowsHeld += len(b.slots)
}

// An author is where an update stands in the order of changes.
type author struct {
	writer uint64
	seq    uint64
	tick   msg.Tick // the newest that the writer had seen
}

// A verdict says how a change compares with the one before it.
type verdict uint8

const (
	newer      verdict = iota
	repeated           // the same update: a retry, or a later row of it
	superseded         // the same writer has made a newer one
	concurrent         // another writer took over, and this one had not seen that
)

// against orders a change after the last one to the same agent or gate. Within
// one writer that is by sequence number. A new writer starts a new generation,
// which counts only if it has seen the tick that started the present one.
func (a author) against(writer, seq uint64, since msg.Tick) verdict {
	switch {
	case a.writer != writer && a.tick < since:
		return concurrent
	case a.writer != writer || a.seq > seq:
		return newer
	case a.seq == seq:
		return repeated
	default:
		return superseded
	}
}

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
	faction, profile := r.FactionIndex(row), r.ProfileIndex(row)
	x, y, z := r.Position(row) // not as an array, which would be copied through memory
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
	strength, facing := r.StrengthOf(row), r.FacingOf(row)
	switch {
	case !(strength >= 0 && strength <= msg.MaxStrength):
		return errStrength
	case !(math.Abs(facing) <= math.MaxFloat32):
		return errFacing
	}
	record.Facing, record.Strength = FixFacing(facing), FixStrength(strength)
	if ttl := r.TTLOf(row); ttl > 0 {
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

func (w *World) changeAgents(u *msg.Update, by author, b *batch, nowMS int64) {
	reader := rowReader{
		Update: u, up: w.Config().Level.Up(), nowMS: nowMS, bare: len(u.Strength)+len(u.Facing)+len(u.TTL) == 0,
		factions: w.resolve(u.Factions, (*config.Config).Faction),
		profiles: w.resolve(u.Profiles, (*config.Config).Profile),
	}
	record := snapshot.Record{Seq: by.seq}
	record.Writer = by.writer
	switch u.Op {
	case msg.OpPut:
		record.State = snapshot.Ownerless
	case msg.OpRemove:
		record.State, record.Expires = snapshot.Tombstone, int64(w.head.Tick)+Horizon+1
	default:
		record.State = snapshot.Owned
	}
	claim, prev := u.Op == msg.OpClaim, int32(noSlot)
	var guesses [idmap.Group]int32
	for row := range u.Len() {
		if row%idmap.Group == 0 {
			w.table.guess(guesses[:min(idmap.Group, u.Len()-row)], u, row, prev)
		}
		var err *msg.Error
		slot := int32(noSlot)
		record.ID = u.ID(row)
		if record.State.Live() {
			err = reader.read(row, &record)
		}
		if err == nil {
			slot, err = w.write(&record, by, claim, guesses[row%idmap.Group], b.arrival)
		}
		if err != nil {
			b.refuse(row, err)
		} else {
			prev = slot
		}
		b.slots = append(b.slots, slot)
	}
}

// write makes a record its agent's next, unless a newer one is there, and
// returns the agent's slot.
func (w *World) write(record *snapshot.Record, by author, claim bool, guess int32, update arrival) (int32, *msg.Error) {
	t := &w.table
	slot, known := t.find(record.ID, guess)
	if !known {
		if t.slots.Len() >= w.options.MaxAgents {
			return noSlot, errFull
		}
		slot = t.add(record.ID)
	}
	b, i := t.at(slot)
	was := &b.next[i]
	if by.seq > was.Seq && onlyMoves(&was.Traits, &record.Traits) {
		was.Pos[0], was.Pos[1], was.Pos[2] = record.Pos[0], record.Pos[1], record.Pos[2] // a wider copy would stall on the stores
		was.Facing, was.Seq = record.Facing, record.Seq
		t.nudge(b, i, update)
		return slot, nil
	}
	if was.State == snapshot.Owned && was.Writer != by.writer && !claim {
		return noSlot, errNotOwner
	}
	// A copy of an update that was refused while another owned the agent may
	// come after that owner has let go, so letting go starts a generation too.
	// A claim needs no such guard, and must win a race with the old owner's removal.
	since := was.Since
	if was.State == snapshot.Tombstone && !claim {
		since = msg.Tick(was.Expires - Horizon)
	}
	switch by.against(was.Writer, was.Seq, since) {
	case concurrent:
		return noSlot, errConflict
	case superseded:
		return slot, nil
	case repeated:
		if !was.State.Live() {
			return slot, nil // it has left since, and a retry must not bring it back
		}
		if was.Expires != 0 && record.Expires != 0 {
			record.Expires = was.Expires
		}
	case newer:
	}
	record.Since = was.Since
	if was.Writer != by.writer || record.State == snapshot.Ownerless && was.State != snapshot.Ownerless {
		record.Since = w.head.Tick + 1
	}
	*was = *record
	t.touch(b, i, update)
	return slot, nil
}

// onlyMoves reports whether an update gives a live agent the traits that it has,
// from the same writer, and so in the same generation.
func onlyMoves(was, next *snapshot.Traits) bool {
	return was.Writer == next.Writer && was.State == next.State && was.State.Live() && was.Expires == next.Expires &&
		was.Strength == next.Strength && was.Faction == next.Faction && was.Profile == next.Profile
}
