package viewer

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// chunkCells is about how many cells a chunk has. Fewer make a change cheaper to send, and a level dearer to draw.
const chunkCells = 1024

// A ground is one tick's ground as pages draw it, in square chunks. It never changes, and shares
// the chunks that are the same with the ground that it was made from.
type ground struct {
	scene  *scene
	level  *graph.Level
	side   int32 // of a chunk, in tiles
	chunks map[graph.Tile]*chunk
}

// A chunk has the open cells whose middles are in its square. After those it has the cells that
// touch them, which are not drawn, so that chunks agree on the corners that they share. It numbers its
// own nodes, so a page never sees an id that may come to mean another place.
type chunk struct {
	nodes  []graph.NodeID
	bounds graph.Box // in the scene
	// arrays are named by chunkArrays.
	arrays [len(chunkArrays)][]byte
}

// chunkArrays are a chunk's arrays. "vertices" has the nodes and then the corners. "rings" has two vertex
// numbers for each edge of each cell: its starting corner and its node. "ringEnds" counts the edges up to
// the end of each cell. "areas" has a byte a drawn cell, "links" two points a link, and "linkKinds" a byte.
var chunkArrays = [...]string{"vertices", "rings", "ringEnds", "areas", "links", "linkKinds"}

// A chunkInfo announces a chunk to a page.
type chunkInfo struct {
	ID    int `json:"id"`
	Nodes int `json:"nodes"`
}

func newGround(s *scene, level *graph.Level) *ground {
	side := math.Sqrt(chunkCells*s.level.GroundArea()/float64(s.level.NumCells())) / level.TileSize()
	g := &ground{scene: s, level: level, side: int32(max(1, math.Round(side))), chunks: map[graph.Tile]*chunk{}}
	own := map[graph.Tile][]graph.CellID{}
	for c := range level.Cells() {
		square := g.squareOf(level, c)
		own[square] = append(own[square], c)
	}
	for square, cells := range own {
		g.chunks[square] = g.newChunk(cells)
	}
	return g
}

// at returns the ground of another level of the same base, at a cost that follows their difference.
func (g *ground) at(level *graph.Level) *ground {
	if level == g.level {
		return g
	}
	next := &ground{scene: g.scene, level: level, side: g.side, chunks: maps.Clone(g.chunks)}
	stale := map[graph.Tile]bool{}
	var cells []graph.CellID
	for _, box := range level.ChangedSince(g.level) {
		// A chunk also holds the cells next to its own.
		box = box.Grown(level.Spacing(), math.Inf(1))
		for _, l := range []*graph.Level{g.level, level} {
			cells = l.AppendCellsIn(cells[:0], box)
			for _, c := range cells {
				stale[g.squareOf(l, c)] = true
			}
		}
	}
	for square := range stale {
		first := graph.Tile{X: square.X * g.side, Z: square.Z * g.side}
		box := level.TileBounds(first)
		box.Merge(new(level.TileBounds(graph.Tile{X: first.X + g.side - 1, Z: first.Z + g.side - 1})))
		cells = level.AppendCellsIn(cells[:0], box.Grown(level.Spacing(), math.Inf(1)))
		cells = slices.DeleteFunc(cells, func(c graph.CellID) bool { return g.squareOf(level, c) != square })
		if delete(next.chunks, square); len(cells) > 0 {
			next.chunks[square] = next.newChunk(cells)
		}
	}
	return next
}

func (g *ground) squareOf(level *graph.Level, c graph.CellID) graph.Tile {
	box := geom.EmptyBox
	for _, e := range level.Edges(c) {
		box.Include(e.A)
	}
	tile := level.TileAt(box.Centre())
	floor := func(n int32) int32 { return int32(math.Floor(float64(n) / float64(g.side))) }
	return graph.Tile{X: floor(tile.X), Z: floor(tile.Z)}
}

func (g *ground) newChunk(own []graph.CellID) *chunk {
	level, s, u32 := g.level, g.scene, binary.LittleEndian.AppendUint32
	var vertices, rings, ringEnds, areas, links, linkKinds []byte
	box, drawn := geom.EmptyBox, make(map[graph.CellID]bool, len(own))
	for _, c := range own {
		drawn[c], areas = true, append(areas, byte(level.CellArea(c)))
		for _, e := range level.Edges(c) {
			box.Include(e.A)
		}
		for _, arc := range level.ArcsFrom(c) {
			if !arc.Back {
				links, linkKinds = s.appendPoints(links, arc.From.Pos, arc.To.Pos), append(linkKinds, byte(arc.Kind))
			}
		}
	}
	around := level.AppendCellsIn(nil, box.Grown(level.Metre()/10, level.Climb()))
	cells := slices.Concat(own, slices.DeleteFunc(around, func(c graph.CellID) bool { return drawn[c] }))

	w := weld(level, cells)
	for _, n := range w.nodes {
		vertices = s.appendPoints(vertices, level.NodePos(n))
	}
	vertices = s.appendPoints(vertices, w.corners...)
	for edge, corner := range w.cornerOf {
		rings = u32(u32(rings, uint32(len(w.nodes))+corner), w.nodeOf[edge])
	}
	edges := 0
	for _, c := range cells {
		edges += len(level.Edges(c))
		ringEnds = u32(ringEnds, uint32(edges))
	}
	return &chunk{
		nodes: w.nodes, bounds: graph.Box{Min: s.in(box.Min), Max: s.in(box.Max)},
		arrays: [...][]byte{vertices, rings, ringEnds, areas, links, linkKinds},
	}
}

// A heldChunk is a chunk that a page has, with the heat that it has been sent for its nodes: zeros at first.
type heldChunk struct {
	*chunk
	id   int
	heat []uint16
}

// A groundStream keeps a page's chunks up to date.
type groundStream struct {
	ground *ground
	held   map[graph.Tile]*heldChunk
	nextID int
}

// addChanges adds the chunks that the page lacks. Each has its arrays under its ID, as in "7.rings".
func (s *groundStream) addChanges(f *frame, g *ground) {
	if s.held == nil {
		s.held = map[graph.Tile]*heldChunk{}
	}
	s.ground = g
	for square, old := range s.held {
		if g.chunks[square] != old.chunk {
			f.GoneChunks = append(f.GoneChunks, old.id)
			delete(s.held, square)
		}
	}
	for square, c := range g.chunks {
		if s.held[square] != nil {
			continue
		}
		s.nextID++
		s.held[square] = &heldChunk{chunk: c, id: s.nextID, heat: make([]uint16, len(c.nodes))}
		f.Chunks = append(f.Chunks, chunkInfo{ID: s.nextID, Nodes: len(c.nodes)})
		for i, name := range chunkArrays {
			if len(c.arrays[i]) > 0 {
				f.add(strconv.Itoa(s.nextID)+"."+name, c.arrays[i])
			}
		}
	}
}
