package bake

// erode removes each floor whose axis is nearer than the radius to a column that cannot be stepped to.
// The distance is Euclidean and exact, and follows links, so it keeps to one storey. It is found by
// rows and then by columns, and costs the same at any radius.
func (b *baker) erode() {
	if !b.erodes() {
		return
	}
	// A floor that has n more between it and the end of its row removes itself and reach[n]-1 floors
	// to the north and to the south.
	var reach [maxRadiusVoxels + 2]int16
	limit, far := b.radius*b.radius, int16(0)
	for along := 0.5; along*along < limit; along++ {
		reach[far] = 1
		for across := 0.5; float64(along*along)+float64(across*across) < limit; across++ {
			reach[far]++
		}
		far++
	}

	f, region := &b.floors, b.regions.of
	links := f.links
	f.runs, f.carry = resize(f.runs, 2*len(links)), resize(f.carry, len(links))
	toWest, toEast, carry := f.runs[:len(links)], f.runs[len(links):], f.carry
	toWest[0], toEast[0], carry[0] = -1, -1, far+1 // what a missing link leads to
	for id := 1; id < len(links); id++ {
		toWest[id] = min(far, toWest[links[id][west]]+1)
	}
	for id := len(links) - 1; id > 0; id-- {
		toEast[id] = min(far, toEast[links[id][east]]+1)
		carry[id] = max(reach[min(toWest[id], toEast[id])], carry[links[id][north]]-1)
	}
	for id := 1; id < len(links); id++ {
		// What came from the north goes no further by turning round than it went by itself.
		if carry[id] = max(carry[id], carry[links[id][south]]-1); carry[id] > 0 {
			region[id] = wall
		}
	}
}
