package column

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

func TestPackKeepsEveryValueInTheNarrowestWidth(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for bits := 1; bits <= 64; bits++ {
		shift, base := rng.IntN(65-bits), int64(rng.Uint64())
		if bits+shift > 62 {
			base = math.MinInt64
		} else {
			base >>= 2
		}
		var values, back [ChunkLen]int64
		for i := range values {
			values[i] = base + int64(rng.Uint64()>>(64-bits)<<shift)
		}
		values[0], values[1], values[2] = base, base+int64(1)<<shift, base+int64(^uint64(0)>>(64-bits)<<shift)
		packed := Pack(&values, nil)
		chunk, err := ParseChunk(slices.Clone(packed.Bytes()))
		if err != nil {
			t.Fatal(err)
		}
		if chunk.Unpack(&back); back != values || chunk.Hash() != packed.Hash() {
			t.Fatalf("%d bits shifted by %d did not come back", bits, shift)
		}
		if want := (bits + 7) / 8; int(chunk.width) != want {
			t.Errorf("%d bits take %d bytes, want %d", bits, chunk.width, want)
		}
	}
}

func TestPackingEqualsThePortableVersion(t *testing.T) { testenv.EachProcessor(t, checkKernels) }

func checkKernels(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for trial := range 400 {
		width, shift := 1+trial%8, rng.IntN(9)
		var values [ChunkLen]int64
		for i := range values {
			values[i] = int64(rng.Uint64()) >> (64 - 8*width) << shift
		}
		low, high, differing := scan(&values)
		if l, h, d := scanPortable(&values); l != low || h != high || d != differing {
			t.Fatalf("trial %d: scanned %d, %d and %x; want %d, %d and %x", trial, low, high, differing, l, h, d)
		}
		var got, want packBuffer
		narrow(&got, &values, low, shift, width)
		if narrowPortable(&want, &values, low, shift, width); got != want {
			t.Fatalf("trial %d: the bytes differ at width %d", trial, width)
		}
		chunk, doubled := Pack(&values, nil), values
		chunk.AddTo(&doubled)
		for i, v := range values {
			if doubled[i] != 2*v {
				t.Fatalf("trial %d: value %d added to itself is %d, not twice %d", trial, i, doubled[i], v)
			}
		}
	}
}

func TestAddAtReadsWhatAtDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	c := Column{Zeros}
	for width := 1; width <= 8; width++ {
		var values [ChunkLen]int64
		for i := range values {
			values[i] = int64(rng.Uint64()) >> (64 - 8*width) << (8 - width)
		}
		c = append(c, Pack(&values, nil))
	}
	testenv.EachProcessor(t, func(t *testing.T) {
		for trial := range 300 {
			indexes := make([]uint32, trial%50)
			for i := range indexes {
				indexes[i] = rng.Uint32N(uint32(len(c) * ChunkLen))
			}
			if trial%3 != 0 {
				slices.Sort(indexes)
			}
			got := slices.Repeat([]float64{3}, len(indexes)+8)
			want := slices.Clone(got)
			for i, index := range indexes {
				want[i] += float64(c.At(int(index))) / 4
			}
			if AddAt(got, c, indexes, 0.25); !slices.Equal(got, want) {
				t.Fatalf("at %v the sums are %v, want %v", indexes, got, want)
			}
		}
	})
}

func TestPackSharesWhatIsUnchanged(t *testing.T) {
	var values [ChunkLen]int64
	if Pack(&values, nil) != Zeros {
		t.Error("zeros are not the shared chunk")
	}
	values[7] = 3
	first := Pack(&values, Zeros)
	if Pack(&values, first) != first {
		t.Error("the same values made a new chunk")
	}
	values[7] = 4
	if next := Pack(&values, first); next.Hash() == first.Hash() || first.At(7) != 3 {
		t.Error("a change was not kept apart from the old chunk")
	}
}

func FuzzParseChunk(f *testing.F) {
	f.Add(Zeros.Bytes())
	f.Add(Pack(&[ChunkLen]int64{1, 300}, nil).Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		chunk, err := ParseChunk(data)
		if err != nil {
			return
		}
		var values, back [ChunkLen]int64
		chunk.Unpack(&values)
		if Pack(&values, nil).Unpack(&back); back != values {
			t.Fatal("the values changed on being packed again")
		}
	})
}

func BenchmarkPack(b *testing.B) {
	var values [ChunkLen]int64
	for i := range values {
		values[i] = int64(rand.IntN(1<<21)) << 8
	}
	for b.Loop() {
		Pack(&values, nil)
	}
}
