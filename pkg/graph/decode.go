package graph

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/build"
)

// Decode reads a level from the bytes of its file, which it does not keep. It checks every count,
// index and coordinate, so a level that it returns is safe to use wherever the bytes came from.
func Decode(data []byte) (*Level, error) {
	body, version, err := unwrap(data)
	if err != nil {
		return nil, err
	}
	sum := fileHash(data)
	l := &Level{attachments: map[string][]byte{}}
	l.lazy.reset(l)
	l.lazy.hash = func() string { return sum }
	if err := l.read(&reader{data: body}, version); err != nil {
		return nil, fmt.Errorf("the level file is malformed: %w; import the navmesh again", err)
	}
	return l, nil
}

// unwrap checks the header and the checksum, and returns what is between them.
func unwrap(data []byte) (body []byte, version uint32, err error) {
	if !IsLevel(data) {
		return nil, 0, errors.New("not a Kehai level file; make one from a navmesh with `kehai import`")
	}
	if len(data) < headerBytes+sha256.Size {
		return nil, 0, fmt.Errorf("the level file is cut short at %d bytes; copy or import it again", len(data))
	}
	if version = binary.LittleEndian.Uint32(data[len(fileMagic):]); version != plainVersion && version != defaultsVersion {
		return nil, 0, fmt.Errorf("the level file has version %d and this Kehai reads versions %d and %d; import the navmesh again, or upgrade", version, plainVersion, defaultsVersion)
	}
	switch size := binary.LittleEndian.Uint64(data[len(fileMagic)+4:]); {
	case size > uint64(len(data)):
		return nil, 0, fmt.Errorf("the level file is cut short at %d of %d bytes; copy or import it again", len(data), size)
	case size < uint64(len(data)):
		return nil, 0, fmt.Errorf("the level file has %d bytes and should have %d; copy it as binary, or import it again", len(data), size)
	}
	end := len(data) - sha256.Size
	if sum := sha256.Sum256(data[:end]); !bytes.Equal(sum[:], data[end:]) {
		return nil, 0, errors.New("the level file is damaged: its checksum does not match; copy or import it again")
	}
	return data[headerBytes:end], version, nil
}

// parse reads the file's sections into l, and returns those that are kept only once they are indexed.
func (l *Level) parse(r *reader, version uint32) (links []Link, geometry [][3]Vec) {
	l.up = Axis(r.u8())
	l.metre, l.spacing, l.climb, l.agentRadius, l.agentHeight = r.f64(), r.f64(), r.f64(), r.f64(), r.f64()
	for range r.count(4, math.MaxUint8+1) {
		l.areas.names = append(l.areas.names, string(r.blob()))
	}
	l.areas.defaults = slices.Repeat([]AreaDefaults{PlainArea}, len(l.areas.names))
	if err := l.checkSettings(); err != nil {
		r.fail(err.Error())
	}
	l.readPolygons(r)
	l.readCells(r)
	links = make([]Link, r.count(linkBytes, math.MaxInt32))
	for i := range links {
		links[i] = r.link()
	}
	geometry = r.triangles()
	last := ""
	for i := range r.count(8, math.MaxInt32) {
		name := string(r.blob())
		if i > 0 && last >= name {
			r.fail("the attachments are out of order")
			break
		}
		l.attachments[name], last = bytes.Clone(r.blob()), name
	}
	if version == defaultsVersion {
		for i := range l.areas.defaults {
			l.areas.defaults[i] = AreaDefaults{r.f64(), Layers(r.u32())}
		}
		for i := range links {
			links[i].Layers = Layers(r.u32())
		}
		if err := l.areas.check(); err != nil {
			r.fail(err.Error())
		}
	}
	if len(r.data) > 0 {
		r.fail("there are bytes after the last section")
	}
	return links, geometry
}

func (l *Level) read(r *reader, version uint32) error {
	links, geometry := l.parse(r, version)
	if r.err != nil {
		return r.err
	}
	if err := l.checkNodes(); err != nil {
		return err
	}

	var building parallel.Group
	var built geom.TriangleTree
	building.Go(func() { built = geom.NewTriangleTree(geometry) })
	for c := range CellID(l.NumCells()) {
		edges := l.Edges(c)
		for i := range edges {
			edges[i].A.Y = l.Height(c, edges[i].A.X, edges[i].A.Z)
		}
	}
	l.index()
	building.Wait()
	l.geometry = built
	return l.setLinks(links)
}

func (l *Level) readPolygons(r *reader) {
	l.surfaces = make([]geom.Surface, r.count(polygonBytes, 2*build.MaxCells))
	l.polyArea = make([]AreaID, len(l.surfaces))
	counts, total := make([]uint32, len(l.surfaces)), uint64(0) // of detail triangles
	for i := range l.surfaces {
		p := &l.surfaces[i]
		p.Base, p.SlopeX, p.SlopeZ, counts[i], l.polyArea[i] = r.vec(), r.f64(), r.f64(), r.u32(), AreaID(r.u8())
		if int(l.polyArea[i]) >= len(l.areas.names) || p.IsTooSteep() {
			r.fail("a polygon has an unknown area or an impossible slope")
		}
		total += uint64(counts[i])
	}
	detail := r.triangles()
	if total != uint64(len(detail)) {
		r.fail("the polygons do not add up to the detail triangles")
		return
	}
	if slices.ContainsFunc(detail, geom.IsEdgeOn) {
		r.fail("a detail triangle has no area")
	}
	for i, n := range counts {
		l.surfaces[i].Detail, detail = detail[:n], detail[n:]
	}
}

func (l *Level) readCells(r *reader) {
	// Build holds its estimate to MaxCells, and the true count can be somewhat higher.
	l.cellPoly = make([]PolyID, r.count(cellBytes, 4*build.MaxCells))
	l.cellStart = make([]uint32, len(l.cellPoly)+1)
	edges := uint64(0)
	for c := range l.cellPoly {
		polygon, sides := r.u32(), r.u32()
		if uint(polygon) >= uint(len(l.surfaces)) || sides < 3 {
			r.fail("a cell has an unknown polygon or fewer than three edges")
		}
		edges += uint64(sides)
		l.cellPoly[c], l.cellStart[c+1] = PolyID(polygon), uint32(edges)
	}
	l.nodePos = make([]Vec, r.count(edgeBytes, math.MaxInt32)) // every node has an edge still to come
	l.edges = make([]Edge, r.count(edgeBytes, math.MaxInt32))
	if edges == 0 || edges != uint64(len(l.edges)) {
		r.fail("the cells do not add up to the edges")
	}
	for i := range l.edges {
		e := Edge{A: Vec{X: r.f64(), Z: r.f64()}, Node: NodeID(r.u32())}
		if outOfRange(e.A) || uint(e.Node) >= uint(len(l.nodePos)) {
			r.fail("an edge has an impossible corner or an unknown node")
		}
		l.edges[i] = e
	}
}

// checkNodes checks that every node is on one edge, or on one edge each of two cells.
func (l *Level) checkNodes() error {
	uses := make([]uint8, len(l.nodePos))
	owner := make([]CellID, len(l.nodePos))
	for c := range CellID(l.NumCells()) {
		for _, e := range l.Edges(c) {
			if uses[e.Node] == 2 || (uses[e.Node] == 1 && owner[e.Node] == c) {
				return fmt.Errorf("node %d is on too many edges", e.Node)
			}
			uses[e.Node]++
			owner[e.Node] = c
		}
	}
	if n := slices.Index(uses, 0); n >= 0 {
		return fmt.Errorf("node %d is on no edge", n)
	}
	return nil
}

// A reader remembers its first failure, and gives zeros from then on.
type reader struct {
	data []byte
	err  error
}

func (r *reader) fail(why string) {
	if r.err == nil {
		r.err = errors.New(why)
	}
	r.data = nil
}

var zeros [8]byte

// take returns the next n bytes. Only a number, of at most 8, may run past the end.
func (r *reader) take(n int) []byte {
	if len(r.data) < n {
		r.fail("a section runs past the end")
		return zeros[:n]
	}
	b := r.data[:n]
	r.data = r.data[n:]
	return b
}

func (r *reader) u8() uint8    { return r.take(1)[0] }
func (r *reader) u32() uint32  { return binary.LittleEndian.Uint32(r.take(4)) }
func (r *reader) f64() float64 { return math.Float64frombits(binary.LittleEndian.Uint64(r.take(8))) }

func (r *reader) vec() Vec {
	v := Vec{X: r.f64(), Y: r.f64(), Z: r.f64()}
	if outOfRange(v) {
		r.fail("a coordinate is not a number or is out of range")
	}
	return v
}

// count reads the number of records that follow, each of at least size bytes.
func (r *reader) count(size, limit int) int {
	n := uint64(r.u32())
	if n > uint64(min(limit, len(r.data)/size)) {
		r.fail("a section claims more records than it can hold")
		return 0
	}
	return int(n)
}

func (r *reader) blob() []byte { return r.take(r.count(1, math.MaxInt32)) }

func (r *reader) triangles() [][3]Vec {
	triangles := make([][3]Vec, r.count(triangleBytes, math.MaxInt32))
	for i := range triangles {
		triangles[i] = [3]Vec{r.vec(), r.vec(), r.vec()}
	}
	return triangles
}

func (r *reader) link() Link {
	link := Link{From: r.vec(), To: r.vec(), Cost: r.f64(), Kind: LinkKind(r.u8())}
	flags := r.u8()
	if flags&^(flagTwoWay|flagGenerated) != 0 {
		r.fail("a link has unknown flags")
	}
	link.TwoWay, link.Generated = flags&flagTwoWay != 0, flags&flagGenerated != 0
	return link
}
