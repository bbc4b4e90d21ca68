package viewer

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// maxSolids is the most collision triangles that a page is sent. A level with
// more is shown without any, and the page says so.
const maxSolids = 1_000_000

// A scene is a level as pages draw it. Scene coordinates are in mesh axes, in
// metres, from the middle of the level: small enough for a GPU's float32 wherever
// the level lies. A scene never changes.
type scene struct {
	sceneInfo
	level    *graph.Level
	sections map[string][]byte // the arrays of its frame
	patches  []graph.Box       // round the nodes of each patch of heat, and their cells
}

type sceneInfo struct {
	Hash    string     `json:"hash"`
	Up      string     `json:"up"`
	Metre   float64    `json:"metre"`
	Origin  [3]float64 `json:"origin"`  // in mesh axes and the level's unit
	Half    [3]float64 `json:"half"`    // the mesh reaches this far each way
	Spacing float64    `json:"spacing"` // in metres
	Nodes   int        `json:"nodes"`
	Solids  int        `json:"solids"` // the level's collision triangles, sent or not
	Areas   []string   `json:"areas"`
	// Indoors says that collision geometry covers most of the ground, and would hide it.
	Indoors bool `json:"indoors"`
}

// A rect is a part of the scene in plan.
type rect struct {
	MinX float64 `json:"minX"`
	MinZ float64 `json:"minZ"`
	MaxX float64 `json:"maxX"`
	MaxZ float64 `json:"maxZ"`
}

func newScene(level *graph.Level) *scene {
	bounds, metre := level.Bounds(), level.Metre()
	s := &scene{level: level, sections: map[string][]byte{}, sceneInfo: sceneInfo{
		Hash: level.Hash(), Up: level.Up().String(), Metre: metre, Spacing: level.Spacing() / metre,
		Origin: graph.UpY.Out(bounds.Min.Lerp(bounds.Max, 0.5)), Half: graph.UpY.Out(bounds.Max.Sub(bounds.Min).Scale(0.5 / metre)),
		Nodes: level.NumNodes(), Solids: len(level.Geometry()), Areas: append([]string{}, level.Areas()...),
		Indoors: isIndoors(level),
	}}
	s.addGround()
	s.addLinks()
	var solids []byte
	if s.Solids <= maxSolids {
		for _, t := range level.Geometry() {
			solids = s.appendPoints(solids, t[:]...)
		}
	}
	s.sections["solids"] = solids
	s.boundPatches()
	return s
}

// isIndoors looks straight up from an even sample of the nodes.
func isIndoors(level *graph.Level) bool {
	const samples = 256
	head, sky := graph.Vec{Y: level.Metre()}, graph.Vec{Y: 1000 * level.Metre()}
	covered := 0
	for i := range samples {
		p := level.NodePos(graph.NodeID(i * level.NumNodes() / samples))
		if !level.Sees(p.Add(head), p.Add(sky)) {
			covered++
		}
	}
	return covered > samples/2
}

func (s *scene) addTo(f *frame) {
	f.Scene = &s.sceneInfo
	for _, name := range slices.Sorted(maps.Keys(s.sections)) {
		f.add(name, s.sections[name])
	}
}

// in converts from mesh axes to scene coordinates, and out converts back.
func (s *scene) in(v graph.Vec) graph.Vec  { return v.Sub(graph.UpY.In(s.Origin)).Scale(1 / s.Metre) }
func (s *scene) out(v graph.Vec) graph.Vec { return v.Scale(s.Metre).Add(graph.UpY.In(s.Origin)) }

// surroundings is how far from the middle agents are shown, each way. It leaves
// room for those that fly or stand off the mesh.
func (s *scene) surroundings() graph.Vec {
	margin := 50 + max(s.Half[0], s.Half[2])/4
	return graph.Vec{X: s.Half[0] + margin, Y: s.Half[1] + margin, Z: s.Half[2] + margin}
}

// clip returns the part of a view that is within the surroundings.
func (s *scene) clip(view *rect) graph.Box {
	far := s.surroundings()
	if view == nil {
		return graph.Box{Min: far.Scale(-1), Max: far}
	}
	within := func(x, y, z float64) graph.Vec {
		return graph.Vec{X: geom.Clamp(x, -far.X, far.X), Y: y, Z: geom.Clamp(z, -far.Z, far.Z)}
	}
	return graph.Box{Min: within(view.MinX, -far.Y, view.MinZ), Max: within(view.MaxX, far.Y, view.MaxZ)}
}

// appendPoints appends points in mesh axes as scene coordinates, 3 float32 each.
func (s *scene) appendPoints(dst []byte, points ...graph.Vec) []byte {
	for _, p := range points {
		for _, x := range graph.UpY.Out(s.in(p)) {
			dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(x)))
		}
	}
	return dst
}

// addGround adds the mesh. "vertices" has the nodes and then the corners. "rings" has
// two vertex numbers for each edge of each cell: its starting corner and its node.
// "ringEnds" counts the edges up to the end of each cell, and "areas" has a byte a cell.
func (s *scene) addGround() {
	level, u32 := s.level, binary.LittleEndian.AppendUint32
	corners, cornerOf := weldCorners(level)
	var vertices, rings, ringEnds, areas []byte
	for n := range graph.NodeID(level.NumNodes()) {
		vertices = s.appendPoints(vertices, level.NodePos(n))
	}
	vertices = s.appendPoints(vertices, corners...)
	edges := uint32(0)
	for c := range graph.CellID(level.NumCells()) {
		for _, e := range level.Edges(c) {
			rings = u32(u32(rings, uint32(level.NumNodes())+cornerOf[edges]), uint32(e.Node))
			edges++
		}
		ringEnds, areas = u32(ringEnds, edges), append(areas, byte(level.CellArea(c)))
	}
	maps.Copy(s.sections, map[string][]byte{"vertices": vertices, "rings": rings, "ringEnds": ringEnds, "areas": areas})
}

// addLinks adds "links", two points each, and "linkKinds", a byte each.
func (s *scene) addLinks() {
	var ends, kinds []byte
	for _, link := range s.level.Links() {
		ends, kinds = s.appendPoints(ends, link.From, link.To), append(kinds, byte(link.Kind))
	}
	s.sections["links"], s.sections["linkKinds"] = ends, kinds
}

func (s *scene) boundPatches() {
	// A node colours its own cells and, through their corners, the cells next to those.
	margin := 2 * s.Spacing
	s.patches = slices.Repeat([]graph.Box{geom.EmptyBox}, (s.Nodes+patchNodes-1)/patchNodes)
	for n := range graph.NodeID(s.Nodes) {
		s.patches[n/patchNodes].Merge(new(geom.BoxOf(s.in(s.level.NodePos(n))).Grown(margin, 0)))
	}
}
