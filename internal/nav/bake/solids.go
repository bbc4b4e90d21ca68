package bake

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/csr"
	"github.com/kehai-mesh/kehai/internal/base/unionfind"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Triangle is a face of geometry, ready to be baked. Make them with [Settings.Prepare].
type Triangle struct {
	Corners [3]geom.Vec
	// Area is passed on to the polygons. Of two at one height, the higher number is the ground.
	Area    graph.AreaID
	solid   *solid // that it is a face of, or nil
	ceiling bool   // it is no ground, however flat
}

// A solid is a shell that has no ground inside it.
type solid struct {
	base int32 // the height of its bottom if it has no faces there, or nothing
}

// Prepare returns the triangles of something that is added to a level, with its closed solids found.
// Areas are by triangle, and may be nil.
func (s Settings) Prepare(corners [][3]geom.Vec, areas []graph.AreaID) []Triangle {
	triangles := sortedTriangles(corners, areas)
	s.grid().findSolids(triangles, nil, false)
	return triangles
}

// sortedTriangles returns the same for the faces in any order, each begun at any corner.
func sortedTriangles(corners [][3]geom.Vec, areas []graph.AreaID) []Triangle {
	triangles := make([]Triangle, len(corners))
	for i, c := range corners {
		first := 0
		for k := range c {
			c[k] = c[k].Add(geom.Vec{}) // no negative zeros
		}
		for k := 1; k < 3; k++ {
			if order := comparePoints(&c[k], &c[first]); order < 0 || order == 0 && comparePoints(&c[(k+1)%3], &c[(first+1)%3]) < 0 {
				first = k
			}
		}
		triangles[i].Corners = [3]geom.Vec{c[first], c[(first+1)%3], c[(first+2)%3]}
		if areas != nil {
			triangles[i].Area = areas[i]
		}
	}
	slices.SortFunc(triangles, func(a, b Triangle) int {
		for k := range 3 {
			if order := comparePoints(&a.Corners[k], &b.Corners[k]); order != 0 {
				return order
			}
		}
		return cmp.Compare(a.Area, b.Area)
	})
	return triangles
}

func comparePoints(p, q *geom.Vec) int {
	a, b := p.Z, q.Z
	if a == b {
		if a, b = p.X, q.X; a == b {
			a, b = p.Y, q.Y
		}
	}
	return cmp.Compare(a, b)
}

// A faceEdge is one triangle's use of an edge, which is listed under its lower vertex.
type faceEdge struct {
	high, opposite int32 // vertices
	face           int32
	forward        bool // it runs from the lower vertex to the higher
}

// A shell is a set of faces that are joined by their edges. Lengths are in the baker's units.
type shell struct {
	faces    []int32
	box      geom.Box
	volume   float64 // positive if it is wound outward
	rim      float64 // the highest point of the edges that lack a face on one side, or -Inf
	twisted  bool    // its faces are not all wound alike
	odd      bool    // scratch
	windings int     // scratch
}

// A shellFinder knows how faces meet.
type shellFinder struct {
	*grid
	vertices []geom.Vec
	faces    [][3]int32
	edges    csr.Lists[faceEdge]
	ignored  []bool // by face: it has no area, repeats another, or is settled
}

// findSolids marks the faces of closed solids, and ceilings. It tries each connected piece whole, and then, for a solid
// that is welded to its floor, the sheets between the edges where more than two faces meet.
//
// A closed shell may be a room or a sky and not a solid. Doubt goes to the room, since spare ground
// does less harm than missing ground. Winding counts only where nothing else tells them apart.
func (g *grid) findSolids(triangles []Triangle, seeds []geom.Vec, wholeLevel bool) {
	f := newShellFinder(g, triangles)
	f.ignoreRepeats()
	pieces := f.shells(math.MaxInt)
	if len(pieces) == 0 {
		return
	}
	centres, boxes := make([]geom.Vec, len(pieces)), make([]geom.Box, len(pieces))
	for i := range pieces {
		centres[i] = pieces[i].box.Centre()
	}
	for i, id := range geom.HilbertOrder(centres) {
		boxes[i] = pieces[id].box
	}
	tree := geom.NewBoxTree(boxes)
	settle := func(shells []shell) {
		for i := range shells {
			s := &shells[i]
			if !f.isClosed(s) {
				continue
			}
			var found *solid
			if !isRoom(s, &tree, wholeLevel) && !slices.ContainsFunc(seeds, func(p geom.Vec) bool { return f.holds(s, p) }) {
				if found = (&solid{nothing}); !math.IsInf(s.rim, -1) {
					found.base = int32(s.box.Min.Y)
				}
			}
			for _, face := range s.faces {
				triangles[face].solid, f.ignored[face] = found, true
			}
		}
	}
	sheets := f.shells(2)
	settle(pieces)
	settle(slices.DeleteFunc(slices.Clone(sheets), func(s shell) bool { return f.ignored[s.faces[0]] }))
	f.findCeilings(triangles, sheets)
}

func newShellFinder(g *grid, triangles []Triangle) *shellFinder {
	f := &shellFinder{grid: g, faces: make([][3]int32, len(triangles)), ignored: make([]bool, len(triangles))}
	ids := make(map[[3]uint64]int32, len(triangles)/2)
	for i := range triangles {
		face := &f.faces[i]
		for k, corner := range triangles[i].Corners {
			p := g.snap(corner)
			key := [3]uint64{math.Float64bits(p.X), math.Float64bits(p.Y), math.Float64bits(p.Z)}
			id, met := ids[key]
			if !met {
				id, f.vertices = int32(len(f.vertices)), append(f.vertices, p)
				ids[key] = id
			}
			face[k] = id
		}
		f.ignored[i] = face[0] == face[1] || face[1] == face[2] || face[2] == face[0]
	}
	f.edges = csr.Group(len(f.vertices), func(add func(int32, faceEdge)) {
		for i, face := range f.faces {
			for k := 0; k < 3 && !f.ignored[i]; k++ {
				a, b := face[k], face[(k+1)%3]
				add(min(a, b), faceEdge{max(a, b), face[(k+2)%3], int32(i), a < b})
			}
		}
	})
	for v := range int32(len(f.vertices)) {
		slices.SortFunc(f.edges.Of(v), func(a, b faceEdge) int {
			return cmp.Or(cmp.Compare(a.high, b.high), cmp.Compare(a.opposite, b.opposite), cmp.Compare(a.face, b.face))
		})
	}
	return f
}

// eachEdge visits each edge with its uses by the faces that are not ignored.
func (f *shellFinder) eachEdge(visit func(low int32, uses []faceEdge)) {
	var uses []faceEdge
	for v := range int32(len(f.vertices)) {
		list := f.edges.Of(v)
		for i, e := range list {
			if !f.ignored[e.face] {
				uses = append(uses, e)
			}
			if len(uses) > 0 && (i+1 == len(list) || list[i+1].high != e.high) {
				visit(v, uses)
				uses = uses[:0]
			}
		}
	}
}

// ignoreRepeats leaves one of each face. Two that are back to back stay where two solids meet, and
// become one only if their whole piece is double-sided.
func (f *shellFinder) ignoreRepeats() {
	var backToBack [][2]int32
	f.eachEdge(func(_ int32, uses []faceEdge) {
		front, backed := uses[0], false
		for _, e := range uses[1:] {
			switch {
			case e.opposite != front.opposite:
				front, backed = e, false
			case e.forward == front.forward || backed:
				f.ignored[e.face] = true
			default:
				backToBack, backed = append(backToBack, [2]int32{front.face, e.face}), true
			}
		}
	})
	if len(backToBack) == 0 {
		return
	}
	paired, second := make([]bool, len(f.faces)), make([]bool, len(f.faces))
	for _, pair := range backToBack {
		paired[pair[0]], paired[pair[1]], second[pair[1]] = true, true, true
	}
	for _, s := range f.shells(math.MaxInt) {
		if !slices.ContainsFunc(s.faces, func(face int32) bool { return !paired[face] }) {
			for _, face := range s.faces {
				f.ignored[face] = second[face]
			}
		}
	}
}

// shells joins faces by the edges that have at most so many.
func (f *shellFinder) shells(most int) []shell {
	var joined unionfind.Forest[int32]
	joined.Add(len(f.faces))
	f.eachEdge(func(_ int32, uses []faceEdge) {
		for i := 1; i < len(uses) && len(uses) <= most; i++ {
			joined.Join(uses[0].face, uses[i].face)
		}
	})
	of, count := make([]int32, len(f.faces)), int32(0) // by face: 1 more than its shell
	for face := range int32(len(of)) {
		if root := joined.Root(face); !f.ignored[face] {
			if of[root] == 0 {
				count++
				of[root] = count
			}
			of[face] = of[root]
		}
	}
	members := csr.Group(int(count)+1, func(add func(int32, int32)) {
		for face, number := range of {
			add(number, int32(face))
		}
	})
	shells := make([]shell, count)
	for i := range shells {
		shells[i] = f.newShell(members.Of(int32(i) + 1))
	}
	f.eachEdge(func(low int32, uses []faceEdge) {
		for _, e := range uses {
			s := &shells[of[e.face]-1]
			if s.odd, s.windings = !s.odd, s.windings-1; e.forward {
				s.windings += 2
			}
		}
		for _, e := range uses {
			s := &shells[of[e.face]-1]
			if s.odd {
				s.rim = max(s.rim, f.vertices[low].Y, f.vertices[e.high].Y)
			} else if s.windings != 0 {
				s.twisted = true
			}
			s.odd, s.windings = false, 0
		}
	})
	return shells
}

func (f *shellFinder) newShell(faces []int32) shell {
	s := shell{faces: faces, box: geom.EmptyBox, rim: math.Inf(-1)}
	for _, face := range faces {
		for _, v := range f.faces[face] {
			s.box.Include(f.vertices[v])
		}
	}
	for _, face := range faces { // from a point at its bottom, so that faces missing there add nothing
		c := f.corners(face)
		s.volume += c[0].Sub(s.box.Min).Dot(c[1].Sub(s.box.Min).Cross(c[2].Sub(s.box.Min)))
	}
	return s
}

func (f *shellFinder) corners(face int32) [3]geom.Vec {
	ids := f.faces[face]
	return [3]geom.Vec{f.vertices[ids[0]], f.vertices[ids[1]], f.vertices[ids[2]]}
}

// isClosed reports whether a shell is high enough to stand in, and open nowhere but at a level bottom,
// as props that stand on the ground often are.
func (f *shellFinder) isClosed(s *shell) bool {
	const level = 10 // millimetres
	return s.box.Max.Y-s.box.Min.Y >= float64(f.height) && s.rim <= s.box.Min.Y+level
}

// isRoom judges a closed shell by the pieces that it holds.
func isRoom(s *shell, pieces *geom.BoxTree, wholeLevel bool) bool {
	const tooManyToAsk = 4096
	held, touched := 0, 0
	if !pieces.Overlapping(s.box, func(i int) bool {
		b := s.box
		if b.Merge(&pieces.Leaves()[i]); b == s.box && pieces.Leaves()[i] != s.box {
			held++
		}
		touched++
		return touched < tooManyToAsk
	}) {
		return true
	}
	others := len(pieces.Leaves()) - 1
	if wholeLevel && held > 0 && (held >= others || held >= 4 && 2*held > others) {
		return true // the level is in it
	}
	inward, outward := !s.twisted && s.volume < 0, !s.twisted && s.volume > 0
	if outward && math.IsInf(s.rim, -1) {
		return false
	}
	return held > 0 || wholeLevel && inward && touched == 1
}

// holds reports whether someone who stands at a point is inside a shell.
func (f *shellFinder) holds(s *shell, point geom.Vec) (within bool) {
	p := f.snap(point).Add(geom.Vec{X: 1.0 / 3000, Y: float64(f.height / 2), Z: 1.0 / 7000}) // on no edge
	if !s.box.Overlaps(geom.Box{Min: p, Max: p}) {
		return false
	}
	for _, face := range s.faces {
		c := f.corners(face)
		if t := newSweep(c[0], c[1], c[2]); t[0].Z <= p.Z && p.Z < t[2].Z {
			a, b := t.long(p.Z), t.short(p.Z)
			if (a.X <= p.X) != (b.X <= p.X) && a.Lerp(b, (p.X-a.X)/(b.X-a.X)).Y > p.Y {
				within = !within
			}
		}
	}
	return within
}
