package cch

// lanes is how many costs the kernels take at once. Rows are a multiple of it long.
const lanes = 8

func wholeLanes(n int) int { return (n + lanes - 1) &^ (lanes - 1) }

// relaxThroughSlowly lowers each cost of a matrix to that of the way through vertex k, if that is less,
// and gives it that way's last hop.
func relaxThroughSlowly(costs []cost, hops []hop, stride, k int) {
	onward, lastHops := costs[k*stride:][:stride], hops[k*stride:][:stride]
	for at := 0; at < len(costs); at += stride {
		row, rowHops := costs[at:][:stride], hops[at:][:stride]
		first := row[k]
		if first == infinity {
			continue
		}
		for j, second := range onward {
			if sum := add(first, second); sum < row[j] {
				row[j], rowHops[j] = sum, lastHops[j]
			}
		}
	}
}

// relaxRowsSlowly lowers costs[j] to from[k] plus place j of row k, wherever that is less. Rows are as long as costs.
func relaxRowsSlowly(costs, from, rows []cost) {
	for k, first := range from {
		if first == infinity {
			continue
		}
		for j, second := range rows[k*len(costs):][:len(costs)] {
			costs[j] = min(costs[j], add(first, second))
		}
	}
}
