package sim

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/testing/oracle"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxBlobs is a config, its level and nodes, and the two levels that may be coming.
const maxBlobs = 5

// A history is what the checks know: every tick that Redis has ever held.
type history struct {
	ticks     map[tickID]*committed
	latest    *committed // the last written
	announced *committed // the last that a leader took for committed
	// acknowledged has every tick that was announced, and restorations the saved tick that some began from.
	acknowledged []*committed
	restorations map[*snapshot.Snapshot]*committed

	// mayLose says that Redis has lost data among other faults, which is past
	// what is promised. lost says that an announced tick has gone with it, and
	// lostTail that the clients could not tell.
	mayLose, lost, lostTail bool

	faults        int           // so far
	healedAt      time.Duration // when the last of them ends
	faultsEndedAt time.Duration
}

// A tickID tells ticks apart even after every copy was lost.
type tickID struct {
	leader string
	id     snapshot.TickID
}

// A committed is a tick, and the calls that its agents and gates came from.
type committed struct {
	*snapshot.Snapshot
	parent   *committed
	columns  []uint64 // the hashes of all its chunks
	versions [numKeys]*version
	events   []msg.MoveEvent // its own
	seen     bool            // it has been announced, or read from Redis
}

func (h *history) init() {
	h.ticks, h.restorations = map[tickID]*committed{}, map[*snapshot.Snapshot]*committed{}
}

func (h *history) find(s *snapshot.Snapshot) *committed {
	if s == nil {
		return nil
	}
	return h.ticks[tickID{s.Leader, s.TickID}]
}

func hashesOf(s *snapshot.Snapshot) (hashes []uint64) {
	for _, col := range s.Columns() {
		for _, chunk := range *col {
			hashes = append(hashes, chunk.Hash())
		}
	}
	return hashes
}

// holds reports whether a snapshot, whose chunks have those hashes, has this tick's content.
func (t *committed) holds(s *snapshot.Snapshot, hashes []uint64) bool {
	return slices.Equal(t.columns, hashes) && bytes.Equal(stored(t.Table, false), stored(s.Table, false)) && slices.Equal(t.Owners, s.Owners) &&
		t.Config.Same(s.Config) && t.Level.GroundHash() == s.Level.GroundHash() &&
		t.Agents.Count == s.Agents.Count && t.Agents.OffMesh == s.Agents.OffMesh
}

// checkFence runs just before a commit is written. found is what it had read.
func (s *sim) checkFence(c *store.Commit, found store.Found) {
	next, there := c.Next, s.redis.id
	switch {
	case found.Lease != next.Leader:
		s.fail(Fenced, "%s commits tick %d though it read that the lease is %q's", next.Leader, next.Tick, found.Lease)
	case there != next.TickID && s.redis.head != nil && (c.Base == nil || there.After(c.Base.TickID)):
		s.fail(Fenced, "%s commits %v over %v, which it has not seen", next.Leader, next.TickID, there)
	}
}

// checkCommit runs when Redis has taken a commit, whether or not its leader will hear so.
func (s *sim) checkCommit(c *store.Commit) {
	h, next := &s.history, c.Next
	hashes := hashesOf(next)
	stored := len(slices.DeleteFunc(slices.Clone(hashes), func(hash uint64) bool { return hash == 0 }))
	fields := map[string]int{} // by their first word
	for name := range s.redis.chunks {
		first, _, _ := strings.Cut(name, ":")
		fields[first]++
	}
	carved := fields["tiles"] + fields["node"]
	if fields["patch"] != next.Table.Sources() || fields["table"] > len(groundNames)+next.Table.Count(snapshot.BakedTile) || carved > 0 && next.Level == next.Config.Level {
		s.fail(Bounded, "Redis has the fields %v for tick %d", fields, next.Tick)
	}
	if len(s.redis.chunks)-carved-fields["patch"]-fields["table"] != stored || len(s.redis.blobs) > maxBlobs {
		s.fail(Bounded, "Redis has %d chunks and %d blobs for a tick of %d chunks", len(s.redis.chunks), len(s.redis.blobs), stored)
	}
	if again := h.find(next); again != nil {
		s.count("commit repeated")
		if again.Head != next.Head || !again.holds(next, hashes) {
			s.fail(WholeTicks, "%v is committed again with other content", next.TickID)
		}
		return
	}
	s.count("ticks")
	s.note("%s commits tick %d of epoch %d, lineage %.4s: %d agents, owners %d, chunks %x", next.Leader, next.Tick, next.Epoch, next.Lineage, next.Agents.Count, len(next.Owners), hashes)
	t := &committed{Snapshot: next, parent: h.find(c.Base), columns: hashes}
	if c.Base != nil && t.parent == nil {
		s.fail(WholeTicks, "%v follows %v, which was never committed", next.TickID, c.Base.TickID)
		return
	}
	if saved := h.restorations[next]; saved != nil {
		s.count("world restored from a state file")
		t.parent = restoredFrom(saved)
	}
	s.checkSuccession(t)
	h.ticks[tickID{next.Leader, next.TickID}], h.latest = t, t
	if t.parent != nil && t.parent.holds(next, hashes) {
		t.versions = t.parent.versions
		return
	}
	if t.parent == nil || t.parent.Level != next.Level {
		s.checkGround(next.Leader, next)
	}
	if t.parent == nil || t.parent.Config != next.Config || t.parent.Table.Only(snapshot.Patch, snapshot.BakedTile) != next.Table.Only(snapshot.Patch, snapshot.BakedTile) {
		s.checkBakedTiles(next)
	}
	s.checkSums(next)
	s.checkVersions(t)
	s.checkOwners(t)
	s.checkMovers(t)
}

// checkSuccession checks that a new tick comes after all before it, and holds what was announced.
func (s *sim) checkSuccession(t *committed) {
	h := &s.history
	if t.parent != nil && (t.Tick <= t.parent.Tick || t.Epoch < t.parent.Epoch || t.TimeMS < t.parent.TimeMS) {
		s.fail(WholeTicks, "%+v follows %+v", t.Head, t.parent.Head)
	}
	if h.latest != nil && t.Tick <= h.latest.Tick && h.latest.seen && !h.mayLose {
		s.fail(WholeTicks, "tick %d is committed after tick %d", t.Tick, h.latest.Tick)
	}
	if t.parent != nil && t.Lineage != t.parent.Lineage {
		if s.count("loss reported"); !h.mayLose {
			s.fail(NotSilent, "%v reports a loss that can't have happened", t.TickID)
		}
	}
	if t.parent != nil && t.Leader != t.parent.Leader {
		s.count("change of leader")
	}
	ancestor := t.parent
	for ancestor != nil && ancestor != h.announced {
		ancestor = ancestor.parent
	}
	if ancestor == h.announced {
		return
	}
	if !h.mayLose {
		s.fail(Acknowledged, "%v does not descend from %v, which was announced", t.TickID, h.announced.TickID)
	}
	s.count("announced tick lost in a disaster")
	h.lost, h.lostTail, h.announced = true, t.parent != nil, t.parent
}

func (s *sim) checkSums(next *snapshot.Snapshot) {
	if want, err := oracle.Of(next); err != nil || want != next.Checksum() {
		s.fail(SameLayers, "tick %d has checksum %s; from scratch it is %s (%v)", next.Tick, next.Checksum(), want, err)
	}
	if len(next.Maps) == 0 {
		return
	}
	fresh := *next
	fresh.Maps = nil
	new(compose.Composer).Compose(nil, &fresh)
	if !slices.Equal(hashesOf(&fresh), hashesOf(next)) {
		s.fail(SameLayers, "tick %d's named maps differ from those composed afresh", next.Tick)
	}
}

func (s *sim) checkAnnounced(by *process, id snapshot.TickID) {
	h := &s.history
	t := h.ticks[tickID{by.id, id}]
	if t == nil {
		s.fail(Acknowledged, "%s announces %v, which Redis never held", by.id, id)
		return
	}
	t.seen, h.acknowledged = true, append(h.acknowledged, t)
	// A leader that was paused may announce a tick that others have built on since.
	for later := h.latest; later != nil && later != h.announced; later = later.parent {
		if later == t {
			h.announced = t
			return
		}
	}
	for earlier := h.announced; earlier != nil; earlier = earlier.parent {
		if earlier == t {
			return
		}
	}
	if !h.mayLose {
		s.fail(Acknowledged, "%s announces %v, which the newest tick does not descend from", by.id, id)
	}
	h.lost, h.lostTail = true, true
}

// checkReplica checks what a standby or pathfinder has read. Equal chunks give
// equal sums, so its snapshot needs no sum of its own.
func (s *sim) checkReplica(p *process, was, now *snapshot.Snapshot) {
	if now == was {
		return
	}
	s.count("snapshots followed")
	t := s.history.find(now)
	switch {
	case t == nil || t.Head != now.Head || !t.holds(now, hashesOf(now)):
		s.fail(WholeTicks, "%s holds a tick that was never committed", p.id)
	case was != nil && now.Tick <= was.Tick && !s.history.mayLose:
		s.fail(WholeTicks, "%s goes from tick %d to tick %d", p.id, was.Tick, now.Tick)
	default:
		if t.seen = true; was == nil || was.Level != now.Level {
			s.checkGround(p.id, now)
		}
	}
}
