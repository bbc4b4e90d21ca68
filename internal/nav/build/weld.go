package build

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A welder replaces each point with the first one that it has seen within its tolerance.
type welder struct {
	tolerance float64
	points    []geom.Vec
	buckets   map[[3]int64][]uint32
}

// weldBucket is the width of a bucket in tolerances: wide, so that most points look in only one.
const weldBucket = 61

func (w *welder) bucket(p geom.Vec, shift float64) [3]int64 {
	index := func(v float64) int64 { return int64(math.Round((v + shift) / (weldBucket * w.tolerance))) }
	return [3]int64{index(p.X), index(p.Y), index(p.Z)}
}

func (w *welder) weld(p geom.Vec) uint32 {
	lo, hi := w.bucket(p, -w.tolerance), w.bucket(p, w.tolerance)
	for x := lo[0]; x <= hi[0]; x++ {
		for y := lo[1]; y <= hi[1]; y++ {
			for z := lo[2]; z <= hi[2]; z++ {
				for _, id := range w.buckets[[3]int64{x, y, z}] {
					if w.points[id].Dist(p) <= w.tolerance {
						return id
					}
				}
			}
		}
	}
	id, home := uint32(len(w.points)), w.bucket(p, 0)
	w.points = append(w.points, p)
	w.buckets[home] = append(w.buckets[home], id)
	return id
}

// face returns a face's welded corners, without any that repeats the one before in plan,
// and a key that is equal for faces with the same outline, from any corner and either way round.
// A face that is left with fewer than three corners has neither.
func (w *welder) face(raw []geom.Vec) (corners []geom.Vec, key string) {
	ids := make([]uint32, len(raw))
	for i, p := range raw {
		ids[i] = w.weld(p)
	}
	samePlace := func(a, b uint32) bool { return w.points[a].DistXZ(w.points[b]) == 0 }
	ids = slices.CompactFunc(ids, samePlace)
	if len(ids) > 1 && samePlace(ids[0], ids[len(ids)-1]) {
		ids = ids[:len(ids)-1]
	}
	for _, id := range ids {
		corners = append(corners, w.points[id])
	}
	if len(ids) < 3 {
		return nil, ""
	}
	ids = slices.Concat(ids[slices.Index(ids, slices.Min(ids)):], ids)[:len(ids)]
	if ids[1] > ids[len(ids)-1] {
		slices.Reverse(ids[1:])
	}
	var packed []byte
	for _, id := range ids {
		packed = binary.LittleEndian.AppendUint32(packed, id)
	}
	return corners, string(packed)
}
