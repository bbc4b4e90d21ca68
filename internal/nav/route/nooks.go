package route

// Much of a navmesh is nooks: trees of faces that hang off the rest by one portal. No way
// leads through one, so a search enters only those that lead to its start or its goal.

// findNooks returns, for each face in a nook, the neighbour that leads out of it, and none for
// any other face. It peels off faces with one portal until there are none.
func findNooks(fl *floor) []int32 {
	const kept = 1 << 20 // more portals than peeling can take away
	out, portals := make([]int32, len(fl.faces)), make([]int32, len(fl.faces))
	fill(out, none)
	for _, a := range fl.level.Arcs() {
		for _, f := range [2]int32{fl.faceOf[a.From.Cell], fl.faceOf[a.To.Cell]} {
			if f != none {
				portals[f] = kept
			}
		}
	}
	for f := range int32(len(fl.faces)) {
		for _, s := range fl.outline(f) {
			// Along a border between areas, a step aside can pay.
			if s.across != none && fl.faces[s.across].area != fl.faces[f].area {
				portals[f] = kept
			} else if s.across != none {
				portals[f]++
			}
		}
	}
	for seed := range int32(len(fl.faces)) {
		for f := seed; portals[f] == 1; f = out[f] {
			for _, s := range fl.outline(f) {
				if s.across != none && out[s.across] == none {
					out[f] = s.across
				}
			}
			portals[f] = 0
			if out[f] == none {
				break
			}
			portals[out[f]]--
		}
	}
	return out
}

// inNook reports whether a vertex is in a nook or at its mouth.
func (n *network) inNook(v int32) bool {
	f := n.vertices[v].faces
	return n.outOfNook[f[0]] != none || f[1] != none && n.outOfNook[f[1]] != none
}
