// Package column packs lists of integers into immutable chunks, which ticks share and Redis stores.
package column

import (
	"encoding/binary"
	"errors"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/influence"
)

// A chunk holds ChunkLen values; value i of a column is in chunk i>>ChunkShift.
const (
	ChunkShift = influence.ChunkShift
	ChunkLen   = 1 << ChunkShift
)

const (
	chunkHeader = 10 // base int64, width uint8, shift uint8
	chunkSlack  = 8  // zeros at the end, so that any value can be read with one 8-byte load
)

// A Chunk is ChunkLen integers, each stored as (value-base)>>shift in the
// fewest bytes that hold them all. It never changes, and is read as it is
// stored: the same bytes serve the reducer, Redis and the pathfinders.
type Chunk struct {
	data  []byte
	hash  uint64
	base  int64
	mask  uint64
	width uint8
	shift uint8
}

// Zeros is the one chunk whose values are all 0. It is never stored.
var Zeros = &Chunk{data: make([]byte, chunkHeader+chunkSlack)}

// ParseChunk returns the chunk that Bytes gave data for. It keeps data.
func ParseChunk(data []byte) (*Chunk, error) {
	if len(data) < chunkHeader || data[8] > 8 || data[9] > 63 ||
		len(data) != chunkHeader+int(data[8])*ChunkLen+chunkSlack {
		return nil, errors.New("malformed chunk")
	}
	return wrap(data, hashOf(data)), nil
}

func hashOf(data []byte) uint64 { return max(xxhash.Sum64(data), 1) }

func wrap(data []byte, hash uint64) *Chunk {
	return &Chunk{
		data:  data,
		hash:  hash,
		base:  int64(binary.LittleEndian.Uint64(data)),
		mask:  1<<(8*data[8]) - 1,
		width: data[8],
		shift: data[9],
	}
}

// Bytes returns the stored form, which the caller must not change.
func (c *Chunk) Bytes() []byte { return c.data }

// Hash identifies the chunk's values. It is 0 only for Zeros.
func (c *Chunk) Hash() uint64 { return c.hash }

// At returns value i, counted within the chunk.
func (c *Chunk) At(i int) int64 {
	at := chunkHeader + i*int(c.width)
	return c.base + int64(binary.LittleEndian.Uint64(c.data[at:at+8])&c.mask<<(c.shift&63))
}

// Unpack writes out all the values.
func (c *Chunk) Unpack(dst *[ChunkLen]int64) {
	clear(dst[:])
	c.AddTo(dst)
}

// AddTo adds each value to the same one of dst.
func (c *Chunk) AddTo(dst *[ChunkLen]int64) {
	if c != Zeros {
		addTo(dst, c)
	}
}

func addToPortable(dst *[ChunkLen]int64, c *Chunk) {
	data, base, mask, width, shift := c.data[chunkHeader:], c.base, c.mask, int(c.width), c.shift&63
	at := 0
	for i := range dst {
		dst[i] += base + int64(binary.LittleEndian.Uint64(data[at:at+8:at+8])&mask<<shift)
		at += width
	}
}

// A Column is a list of integers in chunks, padded with zeros to a whole
// chunk. Snapshots share the chunks that did not change, so two chunks with
// one address, or one Hash, hold the same.
type Column []*Chunk

// Chunks returns how many chunks hold n values.
func Chunks(n int) int { return (n + ChunkLen - 1) >> ChunkShift }

// New returns a column of n zeros.
func New(n int) Column { return Column(nil).Resized(Chunks(n)) }

// Resized returns a copy of c with that many chunks; any new ones are Zeros.
func (c Column) Resized(chunks int) Column {
	out := make(Column, chunks)
	for i := copy(out, c); i < chunks; i++ {
		out[i] = Zeros
	}
	return out
}

// Rewritten returns a column of the values, of which the first same are as c has them.
func (c Column) Rewritten(values []int64, same int) Column {
	out := c.Resized(Chunks(len(values)))
	for n := same >> ChunkShift; n < len(out); n++ {
		var chunk [ChunkLen]int64
		copy(chunk[:], values[n<<ChunkShift:])
		out[n] = Pack(&chunk, out[n])
	}
	return out
}

// At returns value i.
func (c Column) At(i int) int64 { return c[i>>ChunkShift].At(i & (ChunkLen - 1)) }
