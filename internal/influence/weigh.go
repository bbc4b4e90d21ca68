package influence

import "encoding/binary"

// appendMap appends the Map that weighs the reached nodes by e's curve.
func appendMap(dst []byte, reached *Reached, e *Emission) []byte {
	perRange, open := 1/e.Range, -1
	for i, distance := range reached.Distances {
		x := float64(float64(distance) * perRange)
		if x > 1 {
			x = 1 // a distance can round up
		}
		weight := uint16(float64(e.Curve.At(x)*WeightOne) + 0.5)
		if weight == 0 {
			continue
		}
		n := int(reached.Nodes[i])
		if n>>tileShift != open {
			open = n >> tileShift
			fresh := tile{byte(open), byte(open >> 8), byte(open >> 16)}
			dst = append(dst, fresh[:]...)
		}
		binary.LittleEndian.PutUint16(dst[len(dst)-(tileNodes-n&(tileNodes-1))*weightBytes:], weight)
	}
	return dst
}
