package viewer

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// An obstacleStream keeps a page's obstacles and patches up to date, at a cost that follows what changes.
type obstacleStream struct {
	table            snapshot.Table // that the page has
	boxes, cylinders obstaclePool
}

// An obstaclePool gives each obstacle of one shape a slot in the page's arrays.
type obstaclePool struct {
	slotOf map[string]uint32
	free   []uint32
	// What the next frame writes, in order. Each slot has 8 float32: the middle, the yaw in radians,
	// half the size, and its graph.Blocks. They are all 0 to empty the slot.
	slots, values []byte
	names         []string
}

func (o *obstacleStream) addChanges(f *frame, scene *scene, s *snapshot.Snapshot) {
	for was, is := range s.Table.Diff(o.table) {
		if cmp.Or(was, is).Kind == snapshot.Patch {
			addPatch(f, scene, was, is)
		}
		if was.Live() && was.Kind == snapshot.Obstacle {
			o.pool(was.Round).remove(was.Name)
		}
		if is.Live() && is.Kind == snapshot.Obstacle {
			o.pool(is.Round).add(scene, is.Name, is.Solid)
		}
	}
	o.table = s.Table
	o.boxes.flush(f, "boxes")
	o.cylinders.flush(f, "cylinders")
}

func (o *obstacleStream) pool(round bool) *obstaclePool {
	if round {
		return &o.cylinders
	}
	return &o.boxes
}

func (p *obstaclePool) add(scene *scene, name string, s graph.Solid) {
	if p.slotOf == nil {
		p.slotOf = map[string]uint32{}
	}
	slot := uint32(len(p.slotOf))
	if last := len(p.free) - 1; last >= 0 {
		slot, p.free = p.free[last], p.free[:last]
	}
	p.slotOf[name], p.names = slot, append(p.names, name)
	half := s.Box.Max.Sub(s.Box.Min).Scale(0.5 / scene.Metre)
	if s.Round {
		half.X = min(half.X, half.Z)
		half.Z = half.X
	}
	p.slots = binary.LittleEndian.AppendUint32(p.slots, slot)
	p.values = appendFloats(scene.appendPoints(p.values, s.Box.Centre()), math.Mod(s.Yaw, 360)*math.Pi/180, half.X, half.Y, half.Z, float64(s.Blocks))
}

func (p *obstaclePool) remove(name string) {
	slot := p.slotOf[name]
	delete(p.slotOf, name)
	p.names = append(p.names, "")
	p.free, p.slots, p.values = append(p.free, slot), binary.LittleEndian.AppendUint32(p.slots, slot), append(p.values, make([]byte, 8*4)...)
}

func (p *obstaclePool) flush(f *frame, name string) {
	if len(p.slots) > 0 {
		f.add(name+".slots", p.slots)
		f.add(name, p.values)
		if f.ObstacleNames == nil {
			f.ObstacleNames = map[string][]string{}
		}
		f.ObstacleNames[name] = p.names
		p.slots, p.values, p.names = nil, nil, nil
	}
}
