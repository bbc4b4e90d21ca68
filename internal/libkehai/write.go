package libkehai

import (
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"unsafe"
)

// A block has 1<<class bytes. The smallest holds an Ack with no errors.
const smallestClass = 8

var blockPools [64]sync.Pool // of *[]uint64, by class

// An arena is the memory of one result. Its blocks are pinned, so that C may keep pointers into them,
// and the collector does not look inside them.
type arena struct {
	blocks []*[]uint64
	free   []uint64 // the rest of the last block
	size   int      // of all blocks, in bytes
	pins   runtime.Pinner
}

// allocate returns count zero values, which is above 0.
func allocate[T any](a *arena, count int) []T {
	words := (count*int(unsafe.Sizeof(*new(T))) + 7) / 8
	if words > len(a.free) {
		a.grow(8 * words)
	}
	taken := a.free[:words]
	a.free = a.free[words:]
	// The collector reads a pointer that is about to be replaced, so none may be left from an earlier use.
	clear(taken)
	return unsafe.Slice((*T)(unsafe.Pointer(&taken[0])), count)
}

func (a *arena) grow(bytes int) {
	class := max(smallestClass, bits.Len(uint(max(bytes, a.size/2)-1)))
	block, _ := blockPools[class].Get().(*[]uint64)
	if block == nil {
		block = new(make([]uint64, 1<<class/8))
	}
	a.pins.Pin(&(*block)[0])
	a.blocks, a.free, a.size = append(a.blocks, block), *block, a.size+1<<class
}

func (a *arena) release() {
	a.pins.Unpin()
	for _, block := range a.blocks {
		blockPools[bits.TrailingZeros(uint(8*len(*block)))].Put(block)
	}
	a.blocks, a.free = nil, nil
}

// writeText never returns nil, so that C can print any text of a result.
func writeText(a *arena, text *string) *byte {
	terminated := allocate[byte](a, len(*text)+1)
	copy(terminated, *text)
	return &terminated[0]
}

func writeInt(_ *arena, n *int) int32 { return int32(min(max(*n, math.MinInt32), math.MaxInt32)) }

// writeEnum gives -1 for a text that only a newer server knows.
func writeEnum[T ~string](texts []T, text T) int32 { return int32(slices.Index(texts, text)) }

func writePlain[T any](_ *arena, value *T) T { return *value }

func writePlainList[T any](a *arena, values *[]T) cList[T] {
	if len(*values) == 0 {
		return cList[T]{}
	}
	items := allocate[T](a, len(*values))
	return cList[T]{&items[0], uintptr(copy(items, *values))}
}

func writeList[V, C any](a *arena, values []V, write func(*arena, *V) C) cList[C] {
	if len(values) == 0 {
		return cList[C]{}
	}
	items := allocate[C](a, len(values))
	for i := range values {
		items[i] = write(a, &values[i])
	}
	return cList[C]{&items[0], uintptr(len(items))}
}

func writeOptional[T any](value *T) cOptional[T] {
	if value == nil {
		return cOptional[T]{}
	}
	return cOptional[T]{true, *value}
}

func writePointer[V, C any](a *arena, value *V, write func(*arena, *V) C) *C {
	if value == nil {
		return nil
	}
	c := &allocate[C](a, 1)[0]
	*c = write(a, value)
	return c
}

// An output lays out the items of a result.
type output[V any] func(a *arena, values []V) unsafe.Pointer

func outputOf[V, C any](write func(*arena, *V) C) output[V] {
	return func(a *arena, values []V) unsafe.Pointer { return unsafe.Pointer(writeList(a, values, write).items) }
}
