package route

import "math"

// candidates is the number of places on a station, from one end to the other, among which a chain chooses.
const candidates = 8

// A station is a line across a walk's corridor.
type station struct {
	rates [candidates]float32
	// from has in its lowest bits, for each candidate, the one on the station before by which it is cheapest.
	from [candidates]uint32
	// The first candidate is at x and z from the grid's origin, and each is dx and dz on from the last.
	x, z, dx, dz float32
	area         float32 // the cost of the ground before it
}

// chooseChainSlowly finds the cheapest chains of candidates by dynamic programming. It estimates a segment by
// Simpson's rule, with the rate halfway taken from the candidates halfway between its own, on both stations.
func chooseChainSlowly(stations []station) {
	var costs [candidates]float32
	for n := 1; n < len(stations); n++ {
		from, to := &stations[n-1], &stations[n]
		var sums [candidates]float32
		for k := range sums {
			sums[k] = from.rates[k] + to.rates[k]
		}
		least := uint32(math.MaxUint32)
		for j := range to.from {
			x, z, best := to.x+float32(float32(j)*to.dx), to.z+float32(float32(j)*to.dz), uint32(math.MaxUint32)
			for i, before := range costs {
				dx, dz := x-(from.x+float32(float32(i)*from.dx)), z-(from.z+float32(float32(i)*from.dz))
				rates := (sums[(i+j)/2] + sums[(i+j+1)/2]) + (from.rates[i] + to.rates[j])
				cost := before + float32(sqrt32(float32(dx*dx)+float32(dz*dz))*float32(rates*to.area))
				// The bits of a cost sort as it does, so with the candidate in the lowest, min needs no branch.
				best = min(best, math.Float32bits(cost)&^(candidates-1)|uint32(i))
			}
			to.from[j], least = best, min(least, best)
		}
		// Measuring from the least keeps small costs apart after a huge one.
		for j, best := range to.from {
			costs[j] = math.Float32frombits(best&^(candidates-1)) - math.Float32frombits(least&^(candidates-1))
		}
	}
}
