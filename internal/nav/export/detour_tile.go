package export

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	externalLink = 0x8000
	offMeshType  = 1 << 6
	linkBytes    = 12
	// maxDetail is the most triangles, and the most vertices, of a polygon's detail mesh.
	maxDetail = 255
)

// sides has Detour's number for the way to each tile round one, by z and then x.
var sides = [3][3]int{{5, 6, 7}, {4, 0xff, 0}, {3, 2, 1}}

func sideTowards(from, to graph.Tile) int { return sides[to.Z-from.Z+1][to.X-from.X+1] }

// A tileWriter collects the sections of one tile.
type tileWriter struct {
	*tileSet
	vertices, polygons, meshes, detailVertices, detailTriangles, tree, connections record

	numbers map[[3]float32]int // of the vertices
	boxes   []geom.Box         // of the polygons
	links   int                // that Detour may make
}

// encodeTile returns what dtCreateNavMeshData would. That takes whole voxels for vertices, which a level does not have.
func (s *tileSet) encodeTile(at graph.Tile) ([]byte, error) {
	t, w := s.tiles[at], tileWriter{tileSet: s, numbers: map[[3]float32]int{}}
	for _, id := range t.pieces {
		w.addPiece(&s.pieces[id])
	}
	bounds := geom.EmptyBox
	for i := range w.boxes {
		bounds.Merge(&w.boxes[i])
	}
	bounds.Min.X, bounds.Max.X = s.line(geom.AlongX, at.X), s.line(geom.AlongX, at.X+1)
	bounds.Min.Z, bounds.Max.Z = s.line(geom.AlongZ, at.Z), s.line(geom.AlongZ, at.Z+1)
	for i, c := range t.connections {
		w.addConnection(c, len(t.pieces)+i, sideTowards(at, c.end))
	}
	if len(w.vertices)/12 > maxVertices {
		return nil, errTilesTooLarge
	}
	quanta := float64(float32(min(20/s.level.Metre(), 65000/max(s.size, bounds.Max.Y-bounds.Min.Y))))
	order := make([]int, len(w.boxes))
	for i := range order {
		order[i] = i
	}
	w.addTree(order, bounds.Min, quanta)
	w.links += 3*len(t.connections) + t.landings

	const version = 7
	data := record("VAND")
	data.u32(version, int(at.X), int(at.Z), 0, 0, len(t.pieces)+len(t.connections), len(w.vertices)/12, max(1, w.links),
		len(t.pieces), len(w.detailVertices)/12, len(w.detailTriangles)/4, len(w.tree)/16, len(t.connections), len(t.pieces))
	data.f32(s.level.AgentHeight(), s.level.AgentRadius(), s.climb())
	data.point(bounds.Min)
	data.point(bounds.Max)
	data.f32(quanta)
	return slices.Concat(data, w.vertices, w.polygons, make(record, linkBytes*max(1, w.links)),
		w.meshes, w.detailVertices, w.detailTriangles, w.tree, w.connections), nil
}

func rounded(p geom.Vec) [3]float32 { return [3]float32{float32(p.X), float32(p.Y), float32(p.Z)} }

// addPiece reverses the corners, since Detour's run the other way.
func (w *tileWriter) addPiece(p *piece) {
	corners, n := w.lifted(p.face), len(p.corners)
	slices.Reverse(corners)
	var vertices, neighbours [maxCorners]int
	for i, c := range corners {
		number, ok := w.numbers[rounded(c)]
		if !ok {
			number = len(w.vertices) / 12
			w.numbers[rounded(c)] = number
			w.vertices.point(c)
		}
		vertices[i] = number
		switch other := p.beyond[(2*n-2-i)%n]; {
		case other < 0 || w.pieces[other].index < 0:
		case w.pieces[other].tile == p.tile:
			neighbours[i], w.links = w.pieces[other].index+1, w.links+1
		default:
			neighbours[i], w.links = externalLink|sideTowards(p.tile, w.pieces[other].tile), w.links+4
		}
	}
	w.addPolygon(vertices, neighbours, w.flags(p), n, w.areas[w.area(p.polygon)])
	w.addDetail(p.face, corners)
}

func (w *tileWriter) addPolygon(vertices, neighbours [maxCorners]int, flags, corners, area int) {
	w.polygons.u32(0)
	w.polygons.u16(vertices[:]...)
	w.polygons.u16(neighbours[:]...)
	w.polygons.u16(flags)
	w.polygons = append(w.polygons, byte(corners), byte(area))
}

func (w *tileWriter) addDetail(f face, corners []geom.Vec) {
	points, triangles := w.index(corners, w.triangles(f, maxDetail))
	if points == nil {
		points, triangles = w.index(corners, w.approximate(f, w.triangles(f, math.MaxInt32), maxDetail-maxCorners))
	}
	w.meshes.u32(len(w.detailVertices)/12, len(w.detailTriangles)/4)
	w.meshes = append(w.meshes, byte(len(points)-len(corners)), byte(len(triangles)/4), 0, 0)
	for _, p := range points[len(corners):] {
		w.detailVertices.point(p)
	}
	w.detailTriangles = append(w.detailTriangles, triangles...)
	w.boxes = append(w.boxes, geom.BoxOf(points...))
}

// index numbers the vertices of detail triangles, the polygon's corners first, and flags the edges on its
// outline. It returns nil if there are too many vertices, or no such edge, which Detour would crash on.
func (w *tileWriter) index(corners []geom.Vec, triangles [][3]geom.Vec) (points []geom.Vec, packed record) {
	points, slack := slices.Clone(corners), w.metres(1e-3)
	onOutline := func(a, b geom.Vec) bool {
		for i, p := range corners {
			_, q := geom.Neighbours(corners, i)
			if near := float64(slack * p.DistXZ(q)); math.Abs(geom.Turn(p, q, a)) <= near && math.Abs(geom.Turn(p, q, b)) <= near {
				return true
			}
		}
		return false
	}
	var anyFlags byte
	for _, t := range triangles {
		t[1], t[2] = t[2], t[1]
		var flags byte
		for k, p := range t {
			number := slices.IndexFunc(points, func(q geom.Vec) bool { return q.Dist(p) <= slack/100 })
			if number < 0 {
				number, points = len(points), append(points, p)
			}
			if packed = append(packed, byte(number)); onOutline(p, t[(k+1)%3]) {
				flags |= 1 << (2 * k)
			}
		}
		packed, anyFlags = append(packed, flags), anyFlags|flags
	}
	if len(points) > maxDetail || anyFlags == 0 {
		return nil, nil
	}
	return points, packed
}

func (w *tileWriter) addConnection(c connection, polygon, side int) {
	first := len(w.vertices) / 12
	w.vertices.point(c.from)
	w.vertices.point(c.to)
	w.addPolygon([maxCorners]int{first, first + 1}, [maxCorners]int{}, c.flags, 2, c.area|offMeshType)
	w.connections.point(c.from)
	w.connections.point(c.to)
	w.connections.f32(max(w.level.AgentRadius(), w.metres(0.1)))
	w.connections.u16(polygon)
	var twoWay byte
	if c.twoWay {
		twoWay = 1
	}
	w.connections = append(w.connections, twoWay, byte(side))
	w.connections.u32(c.id)
}

// addTree writes a bounding volume tree, depth first. An inner node has minus the size of its subtree.
func (w *tileWriter) addTree(polygons []int, origin geom.Vec, quanta float64) {
	b := geom.EmptyBox
	for _, i := range polygons {
		b.Merge(&w.boxes[i])
	}
	low, high := b.Min.Sub(origin).Scale(quanta), b.Max.Sub(origin).Scale(quanta)
	for _, v := range [6]float64{low.X, low.Y, low.Z, high.X + 1, high.Y + 1, high.Z + 1} {
		w.tree.u16(int(geom.Clamp(v, 0, math.MaxUint16)))
	}
	if len(polygons) == 1 {
		w.tree.u32(polygons[0])
		return
	}
	w.tree.u32(1 - 2*len(polygons))
	axis := geom.AlongX
	if high.Z-low.Z > high.X-low.X {
		axis = geom.AlongZ
	}
	slices.SortFunc(polygons, func(i, k int) int {
		return cmp.Or(cmp.Compare(axis.Of(w.boxes[i].Centre()), axis.Of(w.boxes[k].Centre())), cmp.Compare(i, k))
	})
	w.addTree(polygons[:len(polygons)/2], origin, quanta)
	w.addTree(polygons[len(polygons)/2:], origin, quanta)
}
