package column

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestExpandUndoesTrim(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 500 {
		var values [ChunkLen]int64
		used := []int{0, 1, 30, ChunkLen - 1, ChunkLen}[trial%5]
		for i := range values {
			if values[i] = 7; i < used {
				values[i] = int64(rng.Uint64()) >> (trial % 64)
			}
		}
		data := Pack(&values, nil).Bytes()
		trimmed := Trim(data)
		if !bytes.Equal(Expand(trimmed), data) || len(trimmed) > chunkHeader+8*(used+1) {
			t.Fatalf("trial %d: %d values of %d bytes are trimmed to %d, or do not come back", trial, used, len(data), len(trimmed))
		}
	}
}

func FuzzExpand(f *testing.F) {
	f.Add(Trim(Pack(&[ChunkLen]int64{1, 300}, nil).Bytes()))
	f.Fuzz(func(t *testing.T, trimmed []byte) {
		if data := Expand(trimmed); data != nil && !bytes.Equal(Expand(Trim(data)), data) {
			t.Error("it does not come back")
		}
	})
}
