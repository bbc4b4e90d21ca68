package batch

import (
	"slices"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// solidBytes is more than one encoded gate or obstacle, and than an Update with no rows.
const solidBytes = 256

// A GroundRow is what the rows about gates, obstacles and patches have in common.
type GroundRow struct {
	GroundKey
	msg.Lease
	Remove bool
	Places bool // it adds, replaces or removes, and does not only open or shut
}

// A GroundKey names a gate, obstacle or patch.
type GroundKey struct {
	Op   msg.Op // OpGates, OpObstacles or OpPatches
	Name string
}

// ChangesGround reports whether an operation is about gates, obstacles or patches.
func ChangesGround(op msg.Op) bool {
	return op == msg.OpGates || op == msg.OpShapedGates || op == msg.OpObstacles || op == msg.OpPatches
}

// GroundLen returns the number of an update's gates, obstacles or patches.
func GroundLen(u *msg.Update) int { return len(u.Gates) + len(u.Obstacles) + len(u.Patches) }

// Ground returns row i of an update's gates, obstacles or patches.
func Ground(u *msg.Update, i int) GroundRow {
	switch {
	case len(u.Gates) > 0:
		g := &u.Gates[i]
		return GroundRow{GroundKey{msg.OpGates, g.Name}, g.Lease, g.Remove, g.Remove || g.Min != nil || g.Max != nil}
	case len(u.Obstacles) > 0:
		o := &u.Obstacles[i]
		return GroundRow{GroundKey{msg.OpObstacles, o.Name}, o.Lease, o.Remove, true}
	default:
		p := &u.Patches[i]
		return GroundRow{GroundKey{msg.OpPatches, p.Name}, p.Lease, p.Remove, true}
	}
}

// NeedsSession reports whether an update gives its sender something to own.
func NeedsSession(u *msg.Update) bool {
	for i := range GroundLen(u) {
		if row := Ground(u, i); row.Owned && !row.Remove {
			return true
		}
	}
	return u.Op == msg.OpUpsert || u.Op == msg.OpClaim
}

// PackGates returns an Update with copies of as many leading changes as fit maxBytes, and their
// number, which is at least 1. A maxBytes of 0 is no limit.
func PackGates(changes []msg.GateChange, maxBytes int) (msg.Update, int) {
	u := msg.Update{Op: msg.OpGates, Gates: slices.Clone(changes[:solidsThatFit(min(len(changes), msg.MaxGates), maxBytes)])}
	for i := range u.Gates {
		g := &u.Gates[i]
		g.Name, g.Min, g.Max = shortName(g.Name), copyPoint(g.Min), copyPoint(g.Max)
		if g.Yaw != 0 || g.Round || g.Blocks != msg.BlocksAll || g.Lease != (msg.Lease{}) {
			u.Op = msg.OpShapedGates
		}
	}
	return u, len(u.Gates)
}

// PackObstacles is PackGates for obstacles.
func PackObstacles(changes []msg.ObstacleChange, maxBytes int) (msg.Update, int) {
	u := msg.Update{Op: msg.OpObstacles, Obstacles: slices.Clone(changes[:solidsThatFit(min(len(changes), msg.MaxObstacleRows), maxBytes)])}
	for i := range u.Obstacles {
		o := &u.Obstacles[i]
		o.Name, o.Min, o.Max = shortName(o.Name), copyPoint(o.Min), copyPoint(o.Max)
	}
	return u, len(u.Obstacles)
}

// PackPatches is PackGates for patches. One that is too large for maxBytes goes alone.
func PackPatches(changes []msg.PatchChange, maxBytes int) (msg.Update, int) {
	u, size := msg.Update{Op: msg.OpPatches}, solidBytes
	for _, p := range changes[:min(len(changes), msg.MaxPatchRows)] {
		if size += patchBytes(&p); maxBytes > 0 && size > maxBytes && len(u.Patches) > 0 {
			break
		}
		p.Name, p.Min, p.Max = shortName(p.Name), copyPoint(p.Min), copyPoint(p.Max)
		p.Vertices, p.Areas, p.Links = slices.Clone(p.Vertices), slices.Clone(p.Areas), slices.Clone(p.Links)
		p.Polygons, p.Detail, p.Triangles = copyLists(p.Polygons), copyLists(p.Detail), slices.Clone(p.Triangles)
		u.Patches = append(u.Patches, p)
	}
	return u, len(u.Patches)
}

func solidsThatFit(n, maxBytes int) int {
	if maxBytes == 0 {
		return n
	}
	return min(n, max(1, maxBytes/solidBytes-1))
}

// patchBytes is no less than the size of an encoded patch.
func patchBytes(p *msg.PatchChange) int {
	size := 2*solidBytes + 9*len(p.Vertices) + 5*len(p.Triangles)
	for _, indexes := range slices.Concat(p.Polygons, p.Detail) {
		size += 5 + 5*len(indexes)
	}
	for _, area := range p.Areas {
		size += 5 + len(area)
	}
	for _, link := range p.Links {
		size += 100 + len(link.Kind)
	}
	return size
}

// shortName cuts a name that is too long, so that it is still refused but fits the message.
func shortName(name string) string { return name[:min(len(name), msg.MaxNameBytes+1)] }

func copyPoint(p *msg.Point) *msg.Point {
	if p == nil {
		return nil
	}
	return new(*p)
}

func copyLists(lists [][]uint32) [][]uint32 {
	lists = slices.Clone(lists)
	all := slices.Concat(lists...)
	for i, list := range lists {
		lists[i], all = all[:len(list):len(list)], all[len(list):]
	}
	return lists
}

// checkGround is Check for the lists of gates, obstacles and patches.
func checkGround(u *msg.Update) *msg.Error {
	for _, list := range [...]struct {
		name        string
		rows, limit int
		taken       bool
	}{
		{"gates", len(u.Gates), msg.MaxGates, u.Op == msg.OpGates || u.Op == msg.OpShapedGates},
		{"obstacles", len(u.Obstacles), msg.MaxObstacleRows, u.Op == msg.OpObstacles},
		{"patches", len(u.Patches), msg.MaxPatchRows, u.Op == msg.OpPatches},
	} {
		if list.rows > 0 && !list.taken {
			return msg.Errorf(msg.CodeInvalid, "op %s takes no %s", u.Op, list.name)
		}
		if list.rows > list.limit {
			return msg.Errorf(msg.CodeLimit, "%d %s in one update; the limit is %d", list.rows, list.name, list.limit)
		}
	}
	return nil
}
