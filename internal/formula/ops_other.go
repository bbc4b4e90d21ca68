//go:build !amd64 || purego

package formula

func binaryInLanes(opcode, []float64, []float64) (done int) { return 0 }

func fillInLanes([]float64, float64) (done int) { return 0 }
