// Package branchless is for hot loops whose conditions the processor would guess wrong.
package branchless

// OneIf returns 1 for true and 0 for false. It compiles without a branch.
func OneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
