package influence

// AddPortably is AddTo without assembly.
func (m Map) AddPortably(sums []int64, scale int64, dirty []bool) {
	runs, weights := m.split()
	addPortable(runs, weights, sums, scale, dirty)
}
