//go:build (amd64 || arm64) && !purego

package column

// narrows has, by width, the shuffle that puts the low bytes of two values side by side.
var narrows = func() (shuffles [9][16]byte) {
	const zero = 0x80
	for width := range shuffles {
		for i := range shuffles[width] {
			shuffles[width][i] = zero
			if i < 2*width {
				shuffles[width][i] = byte(i/width*8 + i%width)
			}
		}
	}
	return shuffles
}()
