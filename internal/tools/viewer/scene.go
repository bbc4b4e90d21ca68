package viewer

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// maxSolids is the most collision triangles that a page is sent. A level with
// more is shown without any, and the page says so.
const maxSolids = 1_000_000

// A scene is what never changes in a level, as pages draw it. Scene coordinates are in mesh axes, in
// metres, from the middle of the level: small enough for a GPU's float32 wherever
// the level lies.
type scene struct {
	sceneInfo
	level  *graph.Level // the base
	solids []byte       // the collision triangles
}

type sceneInfo struct {
	Hash    string     `json:"hash"`
	Up      string     `json:"up"`
	Metre   float64    `json:"metre"`
	Origin  [3]float64 `json:"origin"`  // in mesh axes and the level's unit
	Half    [3]float64 `json:"half"`    // the mesh reaches this far each way
	Spacing float64    `json:"spacing"` // in metres
	Solids  int        `json:"solids"`  // the level's collision triangles, sent or not
	Areas   []string   `json:"areas"`
	// PlainArea is the commonest, which is left untinted.
	PlainArea int `json:"plainArea"`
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
	s := &scene{level: level, sceneInfo: sceneInfo{
		Hash: level.Hash(), Up: level.Up().String(), Metre: metre, Spacing: level.Spacing() / metre,
		Origin: graph.UpY.Out(bounds.Min.Lerp(bounds.Max, 0.5)), Half: graph.UpY.Out(bounds.Max.Sub(bounds.Min).Scale(0.5 / metre)),
		Solids: len(level.Geometry()), Areas: append([]string{}, level.Areas()...),
		Indoors: isIndoors(level),
	}}
	counts := make([]int, len(s.Areas))
	for c := range level.Cells() {
		counts[level.CellArea(c)]++
	}
	s.PlainArea = slices.Index(counts, slices.Max(counts))
	if s.Solids <= maxSolids {
		for _, t := range level.Geometry() {
			s.solids = s.appendPoints(s.solids, t[:]...)
		}
	}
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
	f.add("solids", s.solids)
}

// in converts from mesh axes to scene coordinates, and out converts back.
func (s *scene) in(v graph.Vec) graph.Vec  { return v.Sub(graph.UpY.In(s.Origin)).Scale(1 / s.Metre) }
func (s *scene) out(v graph.Vec) graph.Vec { return v.Scale(s.Metre).Add(graph.UpY.In(s.Origin)) }

// clip returns the part of a view that is within a ground's surroundings. Those leave room for
// agents that fly or stand off the mesh.
func (s *scene) clip(level *graph.Level, view *rect) graph.Box {
	bounds, margin := level.Bounds(), 50+max(s.Half[0], s.Half[2])/4
	all := graph.Box{Min: s.in(bounds.Min), Max: s.in(bounds.Max)}.Grown(margin, margin)
	if view == nil {
		return all
	}
	within := func(x, y, z float64) graph.Vec {
		return graph.Vec{X: geom.Clamp(x, all.Min.X, all.Max.X), Y: y, Z: geom.Clamp(z, all.Min.Z, all.Max.Z)}
	}
	return graph.Box{Min: within(view.MinX, all.Min.Y, view.MinZ), Max: within(view.MaxX, all.Max.Y, view.MaxZ)}
}

// appendPoints appends points in mesh axes as scene coordinates, 3 float32 each.
func (s *scene) appendPoints(dst []byte, points ...graph.Vec) []byte {
	for _, p := range points {
		v := s.in(p)
		dst = appendFloats(dst, v.X, v.Y, v.Z)
	}
	return dst
}

func appendFloats(dst []byte, values ...float64) []byte {
	for _, x := range values {
		dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(x)))
	}
	return dst
}
