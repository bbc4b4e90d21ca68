package cch

// lanes is how many costs relax takes at once. Rows are a multiple of it long.
const lanes = 8

// relaxSlowly lowers costs[i*stride+j] to from[i]+row[j] wherever that is less, and notes tag in by there.
// from and row must not be empty.
func relaxSlowly(costs []float32, by []shortcut, stride int, from, row []float32, tag shortcut) {
	for i, first := range from {
		if first == infinity {
			continue
		}
		costs, by := costs[i*stride:][:len(row)], by[i*stride:][:len(row)]
		for j, second := range row {
			if cost := first + second; cost < costs[j] {
				costs[j], by[j] = cost, tag
			}
		}
	}
}
