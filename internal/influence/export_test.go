package influence

// AddPortably is AddTo without assembly.
func (m Map) AddPortably(sums []int64, scale int64, dirty []bool) {
	addPortable(m, sums, scale, dirty)
}
