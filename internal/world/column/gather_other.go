//go:build !amd64 || purego

package column

func addAtInLanes[I ~uint32]([]float64, Column, []I, float64) (done int) { return 0 }
