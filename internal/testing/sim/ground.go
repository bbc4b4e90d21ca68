package sim

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/world/bakejob"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// drawGround returns an update with one change to a gate, an obstacle or a patch.
func (s *sim) drawGround() *msg.Update {
	x, z, remove := pick(s, 1.0, 5, 9.5, 17), pick(s, 0.0, 3, 5.5), s.chance(0.3)
	lease := msg.Lease{Owned: s.chance(0.4)}
	if s.chance(0.3) {
		lease.TTLMS = s.between(ms, 2*time.Second).Milliseconds()
	}
	yaw := pick(s, 0, 0, 0, 0, 0, 30, 30, 90, 200, math.NaN())
	switch name := pick(s, groundNames[:]...); name {
	case "door":
		return &msg.Update{Op: msg.OpGates, Gates: []msg.GateChange{{Name: name, Shut: s.chance(0.6)}}}
	case "wall":
		return &msg.Update{Op: msg.OpGates, Gates: []msg.GateChange{
			{Name: name, Shut: s.chance(0.6), Min: &msg.Point{x, 0, 0}, Max: &msg.Point{x + 2, 3, 7}, Remove: remove},
		}}
	case "deck", "ramp":
		if s.scene.baked && s.chance(0.8) {
			return &msg.Update{Op: msg.OpPatches, Patches: []msg.PatchChange{{
				Name: name, Vertices: []float64{-3, 0, -1, 3, 2, -1, 3, 2, 1, -3, 0, 1}, Triangles: []uint32{0, 1, 2, 0, 2, 3},
				At: msg.Point{x, 0, z}, Yaw: yaw, Lease: lease, Remove: remove,
			}}}
		}
		return &msg.Update{Op: msg.OpPatches, Patches: []msg.PatchChange{{
			Name: name, Vertices: []float64{-3, 0, -1, 3, 0, -1, 3, 0, 1, -3, 0, 1}, Polygons: [][]uint32{{0, 1, 2, 3}},
			At: msg.Point{x, 0, z}, Yaw: yaw, Lease: lease, Remove: remove,
		}}}
	default:
		return &msg.Update{Op: msg.OpObstacles, Obstacles: []msg.ObstacleChange{{
			Name: name, Min: &msg.Point{x, 0, z}, Max: &msg.Point{x + 2, 2, z + 3}, Yaw: yaw, Round: s.chance(0.2),
			Blocks: pick(s, msg.BlocksAll, msg.BlocksAll, msg.BlocksWalk, msg.BlocksSight), Lease: lease, Remove: remove,
		}}}
	}
}

// groundRow returns what a call about the ground says, and its yaw and the least x of its box, if it gives one.
func (k *call) groundRow() (row batch.GroundRow, yaw, x float64) {
	switch u := k.ground; {
	case len(u.Obstacles) > 0:
		yaw, x = u.Obstacles[0].Yaw, u.Obstacles[0].Min[0]
	case len(u.Patches) > 0:
		yaw, x = u.Patches[0].Yaw, u.Patches[0].At[0]-3
	case u.Gates[0].Min != nil:
		x = u.Gates[0].Min[0]
	}
	return batch.Ground(k.ground, 0), yaw, x
}

// invalid reports whether a row must be refused as such.
func (k *call) invalid(row int) bool {
	if k.ground == nil {
		return k.op != msg.OpRemove && math.IsNaN(k.agents[row].At[0])
	}
	said, yaw, _ := k.groundRow()
	return math.IsNaN(yaw) && !said.Remove
}

// removes reports whether a call removes its keys.
func (k *call) removes() bool {
	return k.op == msg.OpRemove || k.ground != nil && batch.Ground(k.ground, 0).Remove
}

// checkEntry checks that an entry is as its call says, or has left for a reason.
func (s *sim) checkEntry(t *committed, e *snapshot.Entry, c *call) {
	said, yaw, x := c.groundRow()
	if e.Live() {
		shut := e.Kind == snapshot.Obstacle || e.Kind == snapshot.Gate && c.ground.Gates[0].Shut
		placed := math.Abs(e.Box.Min.X-x) < 1e-9 && e.Yaw == yaw && e.Owned == said.Owned && (e.ExpiresMS != 0) == (said.TTLMS != 0)
		if s.count(e.Kind.String() + " committed"); said.Remove || e.Shut != shut || said.Places && !placed {
			s.fail(SameLayers, "%+v is not as %v says", e, c)
		}
		return
	}
	if was := t.versions[groundKey(e.Name)]; said.Remove || was != nil && was.call == c && !was.live {
		return
	}
	switch {
	case s.timeIsUp(t, c):
		s.count("obstacle or patch expired")
	case c.owned() && !slices.Contains(t.Owners, snapshot.Owner{Writer: e.Writer, Session: c.first.id}):
		s.count("obstacle or patch left with its owner")
	default:
		s.fail(OwnersStay, "%s, from %v, has left in tick %d with its time not up and its session alive", e.Name, c, t.Tick)
	}
}

// timeIsUp reports whether what a call about the ground placed may have expired by a tick.
func (s *sim) timeIsUp(t *committed, c *call) bool {
	ttl := time.Duration(batch.Ground(c.ground, 0).TTLMS) * ms
	return ttl != 0 && t.TimeMS >= origin.Add(c.made+ttl-s.maxSkew-ms).UnixMilli()
}

// checkGround checks that a snapshot's ground is what its table makes of the base in one step.
func (s *sim) checkGround(who string, snap *snapshot.Snapshot) {
	nodes := func(l *graph.Level) (positions []graph.Vec) {
		for n := range l.Nodes() {
			positions = append(positions, l.NodePos(n))
		}
		return positions
	}
	fresh, err := links.Apply(snap.Config.Level, snap.Table.Edit(snapshot.Table{}))
	if err != nil || !slices.Equal(nodes(fresh), nodes(snap.Level)) {
		s.fail(SameLayers, "%s's ground in tick %d is not that of a build from scratch (%v)", who, snap.Tick, err)
	}
}

// checkBakedTiles checks that a table's baked tiles are those that its geometry patches call for.
func (s *sim) checkBakedTiles(snap *snapshot.Snapshot) {
	level, jobs := snap.Config.Level, map[bakejob.Tile]*bakejob.Job{}
	for _, e := range snap.Table.Sorted(snapshot.Patch, "") {
		if e.Patch.Kind() != graph.GeometryPatch {
			continue
		}
		tiles, _ := bakejob.TilesOf(level, e.Patch)
		for _, t := range tiles {
			jobs[t] = cmp.Or(jobs[t], &bakejob.Job{Tiles: []bakejob.Tile{t}})
			jobs[t].Patches = append(jobs[t].Patches, e.Source.Bytes)
		}
	}
	if len(jobs) != snap.Table.Count(snapshot.BakedTile) {
		s.fail(SameLayers, "tick %d has %d baked tiles, and its geometry touches %d", snap.Tick, snap.Table.Count(snapshot.BakedTile), len(jobs))
	}
	for _, t := range slices.SortedFunc(maps.Keys(jobs), bakejob.Tile.Compare) {
		want, err := jobs[t].Run(level)
		e := snap.Table.Get(snapshot.Key{Kind: snapshot.BakedTile, Name: bakejob.PatchName(t)})
		if err != nil || e == nil || !bytes.Equal(cmp.Or(e.Source, new(snapshot.Source)).Bytes, want[0].Source) {
			s.fail(SameLayers, "tile %v of tick %d is not that of a bake from scratch (%v)", t, snap.Tick, err)
		}
		if s.count("baked tile checked"); len(jobs[t].Patches) > 1 {
			s.count("tile baked with two patches")
		}
	}
}
