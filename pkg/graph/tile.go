package graph

import (
	"cmp"
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A Tile is a square of the level's plan, through all its storeys. Tile (0, 0) starts at the origin.
// New nodes are numbered, changes are hashed and links are generated tile by tile.
type Tile struct{ X, Z int32 }

// Hash mixes the tile's coordinates.
func (t Tile) Hash() uint64 { return geom.Mix(uint64(uint32(t.X))<<32 | uint64(uint32(t.Z))) }

// Compare orders tiles by Z and then X.
func (t Tile) Compare(other Tile) int {
	return cmp.Or(cmp.Compare(t.Z, other.Z), cmp.Compare(t.X, other.X))
}

// TileSize returns the side of a tile: one to four squares of the grid that the polygons were cut on,
// as near to 16 m as may be. Any change renumbers a tile's new nodes, so tiles are small.
func (l *Level) TileSize() float64 {
	return geom.Clamp(math.Floor(float64(16*l.metre/l.spacing)+0.5), 1, 4) * l.spacing
}

// TileAt returns the tile that a point is in.
func (l *Level) TileAt(p Vec) Tile {
	index := func(v float64) int32 { return int32(geom.Clamp(math.Floor(v/l.TileSize()), -1<<30, 1<<30)) }
	return Tile{index(p.X), index(p.Z)}
}

// TileBounds returns a tile's square, with no bound in height.
func (l *Level) TileBounds(t Tile) Box {
	low := Vec{X: float64(t.X), Z: float64(t.Z)}
	return Box{Min: low.Scale(l.TileSize()), Max: low.Add(Vec{X: 1, Z: 1}).Scale(l.TileSize())}.Grown(0, math.Inf(1))
}

// tileOf returns the tile that a source and its pieces belong to. They stick out of it by centimetres at most.
func (l *Level) tileOf(s source) Tile { return l.TileAt(s.bounds(l).Centre()) }

// BlockNodes is the number of consecutive node IDs that a tile is given at a time.
const BlockNodes = 8

// A tile is what one Tile has beyond the base.
type tile struct {
	sources []source // in order: those with pieces, or whose cell is overridden
	// blocks hold the IDs of its own nodes: those past the base's, on the edges of its cells.
	blocks []uint32
	nodes  int
	// hash covers what a walk could notice there, and bounds holds it all. It is 0 if there is nothing.
	hash   uint64
	bounds Box
}

func (t *tile) node(i int) NodeID {
	return NodeID(t.blocks[i/BlockNodes]*BlockNodes + uint32(i%BlockNodes))
}

func (t *tile) eachNode(visit func(NodeID) bool) bool {
	for i := range t.nodes {
		if !visit(t.node(i)) {
			return false
		}
	}
	return true
}

// eachTile visits the changed tiles whose bounds come within radius of p in plan.
func (l *Level) eachTile(p Vec, radius float64, visit func(*tile)) {
	if l.tiles.Len() == 0 {
		return
	}
	look := func(t *tile) {
		if t != nil && near(&t.bounds, p, radius) {
			visit(t)
		}
	}
	b := column(p, radius+float64(l.spacing/4))
	low, high := l.TileAt(b.Min), l.TileAt(b.Max)
	if (float64(high.X)-float64(low.X)+1)*(float64(high.Z)-float64(low.Z)+1) > float64(64+l.tiles.Len()) {
		for _, t := range l.tiles.All() {
			look(t)
		}
		return
	}
	for z := low.Z; z <= high.Z; z++ {
		for x := low.X; x <= high.X; x++ {
			t, _ := l.tiles.Get(Tile{x, z})
			look(t)
		}
	}
}

// column returns the box, of any height, round a circle in plan.
func column(p Vec, radius float64) Box { return Box{Min: p, Max: p}.Grown(radius, math.Inf(1)) }

// near reports whether a box is within radius of p in plan.
func near(b *Box, p Vec, radius float64) bool {
	gap := geom.Vec2{X: max(0, b.Min.X-p.X, p.X-b.Max.X), Z: max(0, b.Min.Z-p.Z, p.Z-b.Max.Z)}
	return gap.LenSquared() <= radius*radius
}

// A hasher sums up a sequence of values in 64 bits.
type hasher uint64

func (h *hasher) add(values ...uint64) {
	for _, v := range values {
		*h = hasher(geom.Mix(uint64(*h) ^ v))
	}
}

// floats counts a negative zero as zero, as == does.
func (h *hasher) floats(values ...float64) {
	for _, v := range values {
		h.add(math.Float64bits(v + 0))
	}
}

func (h *hasher) vec(v Vec) { h.floats(v.X, v.Y, v.Z) }

func (h *hasher) flag(set bool) {
	if h.add(0); set {
		h.add(1)
	}
}

func (h *hasher) shape(s Shape) {
	h.vec(s.Box.Min)
	h.vec(s.Box.Max)
	h.floats(s.Yaw)
	h.flag(s.Round)
}
