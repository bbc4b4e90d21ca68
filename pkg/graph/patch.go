package graph

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A Patch is a piece of navmesh that is ready to replace some of a level's ground, or some triangles
// that are ready to join its collision geometry. It never changes.
type Patch struct {
	kind   PatchKind
	name   string
	source []byte
	bounds Shape
	hash   uint64

	replaces geom.Prism
	level    *Level     // its own cells; nil if it has none
	areas    *AreaTable // of level
	links    []*liveLink
	geometry patchGeometry
	box      Box // round replaces and its cells, or round its geometry
}

// Name returns the patch's name. Where two overlap, the one with the later name is the ground.
func (p *Patch) Name() string { return p.name }

// Source returns the bytes that it was made of.
func (p *Patch) Source() []byte { return p.source }

// Bounds returns the shape in which it replaces the ground, on its own storey.
func (p *Patch) Bounds() Shape { return p.bounds }

// Hash identifies its name and source.
func (p *Patch) Hash() uint64 { return p.hash }

// NumCells returns the number of its own cells, before anything cuts them.
func (p *Patch) NumCells() int {
	if p.level == nil {
		return 0
	}
	return p.level.NumCells()
}

// Box returns a box round all that it replaces or adds, links aside. It must not be written to.
func (p *Patch) Box() *Box { return &p.box }

// comparePatches puts nil, which stands for the base, first.
func comparePatches(a, b *Patch) int {
	switch {
	case a == b:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	}
	return cmp.Or(strings.Compare(a.name, b.name), cmp.Compare(a.hash, b.hash))
}

func (p *Patch) eachSource(b Box, visit func(source) bool) bool {
	return p.level == nil || p.level.cellTree.Overlapping(b, func(c int) bool { return visit(source{p, CellID(c)}) })
}

const patchVersion = 1

// EncodePatch returns the source of a patch: a mesh's polygons, the names of their areas and its
// links, and the bounds in which they replace the ground. With no polygons it makes a hole. The
// polygons of a GeometryPatch are its triangles.
func EncodePatch(kind PatchKind, m *Mesh, bounds Shape) []byte {
	w := writer{patchVersion, byte(kind) << 1}
	if bounds.Round {
		w[1] |= 1
	}
	w.vec(bounds.Box.Min)
	w.vec(bounds.Box.Max)
	w.floats(bounds.Yaw)
	w.count(len(m.Areas))
	for _, name := range m.Areas {
		w.blob([]byte(name))
	}
	w.count(len(m.Polygons))
	for _, p := range m.Polygons {
		w.u8(uint8(p.Area))
		w.count(len(p.Corners))
		for _, corner := range p.Corners {
			w.vec(corner)
		}
		w.count(len(p.Detail))
		w.triangles(p.Detail)
	}
	w.count(len(m.Links))
	for _, link := range m.Links {
		w.link(link)
		w.u32(uint32(link.Layers))
	}
	return w
}

func decodePatch(source []byte) (kind PatchKind, m Mesh, bounds Shape, err error) {
	r := &reader{data: source}
	if version := r.u8(); version != patchVersion {
		return kind, m, bounds, fmt.Errorf("it has version %d and this Kehai reads version %d", version, patchVersion)
	}
	flags := r.u8()
	if kind, bounds.Round = PatchKind(flags>>1), flags&1 != 0; kind > BakedPatch {
		r.fail("it is of an unknown kind")
	}
	bounds.Box, bounds.Yaw = Box{Min: r.vec(), Max: r.vec()}, r.f64()
	for range r.count(4, math.MaxUint8+1) {
		m.Areas = append(m.Areas, string(r.blob()))
	}
	m.Polygons = make([]Polygon, r.count(1+4+4, math.MaxInt32))
	for i := range m.Polygons {
		p := &m.Polygons[i]
		p.Area, p.Corners = AreaID(r.u8()), make([]Vec, r.count(3*8, math.MaxInt32))
		for k := range p.Corners {
			p.Corners[k] = r.vec()
		}
		p.Detail = r.triangles()
	}
	m.Links = make([]Link, r.count(linkBytes+4, math.MaxInt32))
	for i := range m.Links {
		m.Links[i] = r.link()
		m.Links[i].Layers = Layers(r.u32())
	}
	if len(r.data) > 0 {
		r.fail("there are bytes after its links")
	}
	return kind, m, bounds, r.err
}

// MaxPatchCells bounds the squares of the level's grid that the boxes of a patch's polygons cover, all told.
const MaxPatchCells = 1 << 16

// NewPatch checks a source that [EncodePatch] made, and cuts it into cells for this level and its
// other versions. It keeps source. An area with no name is the level's commonest.
func (l *Level) NewPatch(name string, source []byte) (*Patch, error) {
	kind, m, bounds, err := decodePatch(source)
	if err != nil {
		return nil, err
	}
	if err := bounds.Check(); err != nil {
		return nil, fmt.Errorf("its bounds are wrong: %w", err)
	}
	p := &Patch{kind: kind, name: name, source: source, bounds: bounds, hash: geom.Mix(xxhash.Sum64String(name)) + xxhash.Sum64(source)}
	if kind == GeometryPatch {
		if err := l.readGeometry(p, &m); err != nil {
			return nil, err
		}
		return p, nil
	}
	p.replaces = bounds.prism(0, 0, roundTolerance*l.metre)
	p.replaces.Bounds = p.replaces.Bounds.Grown(0, l.storeyGap())
	p.box = p.replaces.Bounds
	for i, link := range m.Links {
		if err := checkLink(link); err != nil {
			return nil, fmt.Errorf("link %d: %w", i+1, err)
		}
		link.Generated = false
		p.links = append(p.links, newLiveLink(link, NoLink))
	}
	if len(m.Polygons) == 0 {
		return p, nil
	}
	if err := cmp.Or(l.checkPatchFaces(m.Polygons, &p.replaces), l.adoptAreas(&m)); err != nil {
		return nil, err
	}
	m.Links, m.Up, m.Metre, m.Climb = nil, l.up, l.metre, l.climb
	if p.level, err = Build(&m, Options{Spacing: l.spacing}); err != nil {
		return nil, err
	}
	if len(p.level.areas.names) > len(l.areas.names) {
		return nil, errors.New("faces on different layers overlap in it; cut one away from under the other")
	}
	p.areas = p.level.NewAreaTable(nil)
	cells := p.level.Bounds()
	p.box.Merge(&cells)
	return p, nil
}

// storeyGap returns how far above or below a patch ground is still on its storey, for want of headroom.
func (l *Level) storeyGap() float64 {
	return max(l.climb+float64(weldTolerance*l.metre), 0.75*cmp.Or(l.agentHeight, 2*l.metre))
}

// checkPatchFaces refuses faces that are too large, or would lie over ground that stays.
func (l *Level) checkPatchFaces(faces []Polygon, bounds *geom.Prism) error {
	squares := 0.0
	for i, face := range faces {
		for _, corner := range face.Corners {
			if !bounds.Meets(corner, corner, -joinTolerance*l.metre) {
				return fmt.Errorf("face %d has a corner at %v, outside its bounds; widen them, or leave them out", i+1, l.up.Out(corner))
			}
		}
		if b := geom.BoxOf(face.Corners...); len(face.Corners) > 0 {
			squares += float64(((b.Max.X-b.Min.X)/l.spacing + 1) * ((b.Max.Z-b.Min.Z)/l.spacing + 1))
		}
	}
	if squares > MaxPatchCells {
		return fmt.Errorf("it would make up to %.0f cells and the limit is %d; split it into several patches, and check its unit", squares, MaxPatchCells)
	}
	return nil
}

// adoptAreas gives a mesh the level's areas in place of its own of the same names.
func (l *Level) adoptAreas(m *Mesh) error {
	for i := range m.Polygons {
		p := &m.Polygons[i]
		if int(p.Area) >= len(m.Areas) || m.Areas[p.Area] == "" {
			p.Area = l.lazy.commonestArea()
			continue
		}
		area := slices.Index(l.areas.names, m.Areas[p.Area])
		if area < 0 {
			return fmt.Errorf("the level has no area called %.80q; use one of %.40q", m.Areas[p.Area], l.areas.names[:min(len(l.areas.names), 12)])
		}
		p.Area = AreaID(area)
	}
	m.Areas, m.AreaDefaults = l.areas.names, l.areas.defaults
	return nil
}
