// Package unionfind keeps numbered things in disjoint sets.
package unionfind

// A Forest holds each thing's parent, which is never higher than the thing. So a
// set's root is its lowest member, whatever the order of the joins.
type Forest[T ~uint32 | ~int32] []T

// Add adds n things, each in a set of its own.
func (f *Forest[T]) Add(n int) {
	for range n {
		*f = append(*f, T(len(*f)))
	}
}

// Root returns the lowest member of a thing's set.
func (f Forest[T]) Root(i T) T {
	for f[i] != i {
		f[i] = f[f[i]]
		i = f[i]
	}
	return i
}

// Join merges the sets of two things.
func (f Forest[T]) Join(a, b T) {
	a, b = f.Root(a), f.Root(b)
	f[max(a, b)] = min(a, b)
}
