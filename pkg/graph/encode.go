package graph

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"math"
	"slices"
)

// Encode returns the file of the level's base. Equal levels give equal bytes.
func (l *Level) Encode() []byte {
	detail := 0
	for i := range l.surfaces {
		detail += len(l.surfaces[i].Detail)
	}
	size := 4096 + polygonBytes*len(l.surfaces) + cellBytes*len(l.cellPoly) + edgeBytes*len(l.edges) +
		triangleBytes*(detail+len(l.Geometry())) + linkBytes*len(l.links)
	for _, data := range l.attachments {
		size += len(data)
	}
	w := make(writer, headerBytes, size)

	w.u8(uint8(l.up))
	w.floats(l.metre, l.spacing, l.climb, l.agentRadius, l.agentHeight)
	w.count(len(l.areas.names))
	for _, name := range l.areas.names {
		w.blob([]byte(name))
	}
	w.count(len(l.surfaces))
	for i, p := range l.surfaces {
		w.vec(p.Base)
		w.floats(p.SlopeX, p.SlopeZ)
		w.count(len(p.Detail))
		w.u8(uint8(l.polyArea[i]))
	}
	w.count(detail)
	for i := range l.surfaces {
		w.triangles(l.surfaces[i].Detail)
	}
	w.count(len(l.cellPoly))
	for c, polygon := range l.cellPoly {
		w.u32(uint32(polygon))
		w.u32(l.cellStart[c+1] - l.cellStart[c])
	}
	w.count(len(l.nodePos))
	w.count(len(l.edges))
	for _, e := range l.edges {
		w.floats(e.A.X, e.A.Z)
		w.u32(uint32(e.Node))
	}
	w.count(len(l.links))
	for _, link := range l.links {
		w.link(link)
	}
	w.count(len(l.Geometry()))
	w.triangles(l.Geometry())
	w.count(len(l.attachments))
	for _, name := range slices.Sorted(maps.Keys(l.attachments)) {
		w.blob([]byte(name))
		w.blob(l.attachments[name])
	}
	version := uint32(plainVersion)
	if l.hasDefaults() {
		version = defaultsVersion
		for _, d := range l.areas.defaults {
			w.floats(d.Cost)
			w.u32(uint32(d.Layers))
		}
		for _, link := range l.links {
			w.u32(uint32(link.Layers))
		}
	}

	copy(w, fileMagic)
	binary.LittleEndian.PutUint32(w[len(fileMagic):], version)
	binary.LittleEndian.PutUint64(w[len(fileMagic)+4:], uint64(len(w)+sha256.Size))
	sum := sha256.Sum256(w)
	return append(w, sum[:]...)
}

type writer []byte

func (w *writer) u8(v uint8)   { *w = append(*w, v) }
func (w *writer) u32(v uint32) { *w = binary.LittleEndian.AppendUint32(*w, v) }
func (w *writer) count(n int)  { w.u32(uint32(n)) }
func (w *writer) vec(v Vec)    { w.floats(v.X, v.Y, v.Z) }

func (w *writer) floats(values ...float64) {
	for _, v := range values {
		*w = binary.LittleEndian.AppendUint64(*w, math.Float64bits(v))
	}
}

func (w *writer) blob(data []byte) {
	w.count(len(data))
	*w = append(*w, data...)
}

func (w *writer) triangles(triangles [][3]Vec) {
	for _, t := range triangles {
		w.vec(t[0])
		w.vec(t[1])
		w.vec(t[2])
	}
}

func (w *writer) link(link Link) {
	var flags uint8
	if link.TwoWay {
		flags |= flagTwoWay
	}
	if link.Generated {
		flags |= flagGenerated
	}
	w.vec(link.From)
	w.vec(link.To)
	w.floats(link.Cost)
	w.u8(uint8(link.Kind))
	w.u8(flags)
}
