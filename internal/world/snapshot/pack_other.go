//go:build !amd64 || purego

package snapshot

func survey(values *[ChunkLen]int64) (low, high, differing int64) { return surveyPortable(values) }

func squeeze(dst *packBuffer, values *[ChunkLen]int64, low int64, shift, width int) {
	squeezePortable(dst, values, low, shift, width)
}
