package libkehai

import (
	"strconv"
	"sync"
	"unsafe"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxInputBytes bounds the copy of one call's input. A larger one is refused with msg.CodeLimit.
const maxInputBytes = 1 << 30

// The shapes that kehai_types.h gives to a list, an optional value and an entry of a map. Go lays
// these and the generated structs out as C does on every 64-bit platform.
type (
	cList[T any] struct {
		items *T
		count uintptr
	}
	cOptional[T any] struct {
		set   bool
		value T
	}
	cNamed[T any] struct {
		name  *byte
		value T
	}
)

// A refusal is the panic by which a reader gives up. The call recovers it.
type refusal struct{ error }

// A reader copies one call's input out of the caller's memory.
type reader struct {
	bytes int // copied so far
	// recent has the texts that were read last. The rows of a batch mostly point at the same few.
	recent [128]knownText
	spare  knownText
}

type knownText struct {
	at   *byte
	text string
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func (r *reader) charge(count, size uintptr) {
	if count > maxInputBytes || uintptr(r.bytes)+count*size > maxInputBytes {
		panic(refusal{msg.Errorf(msg.CodeLimit, "the call's input is over %d MiB; check its counts, or split it", maxInputBytes>>20)})
	}
	r.bytes += int(count * size)
}

// view returns a list's items where they are.
func view[C any](r *reader, l *cList[C]) []C {
	if l.count == 0 {
		return nil
	}
	if l.items == nil {
		panic(refusal{invalid("a list of %d items has a null pointer", l.count)})
	}
	r.charge(l.count, unsafe.Sizeof(*l.items))
	return unsafe.Slice(l.items, l.count)
}

func readText(r *reader, text **byte) string { return r.text(*text) }

func (r *reader) text(at *byte) string {
	// The upper bits of the product depend on all of the address.
	known := &r.recent[uint64(uintptr(unsafe.Pointer(at)))*0x9e3779b97f4a7c15>>57]
	if at == nil {
		return ""
	}
	if known.at != at {
		r.learn(known, at)
	}
	return known.text
}

// learn keeps what it turns out in a second slot, so that two texts of one slot are not copied again for every row.
func (r *reader) learn(known *knownText, at *byte) {
	if r.spare.at != at {
		r.spare = knownText{at, r.copyText(at)}
	}
	*known, r.spare = r.spare, *known
}

func (r *reader) copyText(at *byte) string {
	n := uintptr(0)
	for at != nil && n <= maxInputBytes && *(*byte)(unsafe.Add(unsafe.Pointer(at), n)) != 0 {
		n++
	}
	r.charge(n, 1)
	return string(unsafe.Slice(at, n))
}

// readEnum gives a number that C made up as a text that names nothing, so that its row is refused.
func readEnum[T ~string](texts []T, number int32) T {
	if number < 0 || int(number) >= len(texts) {
		return T(strconv.Itoa(int(number)))
	}
	return texts[number]
}

func readPlain[T any](_ *reader, value *T) T { return *value }

func readPlainList[T any](r *reader, l *cList[T]) []T { return append([]T(nil), view(r, l)...) }

func readList[C, V any](r *reader, l *cList[C], read func(*reader, *C) V) []V {
	items := view(r, l)
	if items == nil {
		return nil
	}
	values := make([]V, len(items))
	for i := range items {
		values[i] = read(r, &items[i])
	}
	return values
}

func readMap[T any](r *reader, l *cList[cNamed[T]]) map[string]T {
	entries := view(r, l)
	if entries == nil {
		return nil
	}
	values := map[string]T{}
	for i := range entries {
		values[readText(r, &entries[i].name)] = entries[i].value
	}
	return values
}

func readOptional[T any](o *cOptional[T]) *T {
	if !o.set {
		return nil
	}
	return new(o.value)
}

func readPointer[C, V any](r *reader, c *C, read func(*reader, *C) V) *V {
	if c == nil {
		return nil
	}
	return new(read(r, c))
}

// An input copies the items that Start was given.
type input[V any] func(r *reader, items unsafe.Pointer, count uintptr) []V

func inputOf[C, V any](read func(*reader, *C) V) input[V] {
	return func(r *reader, items unsafe.Pointer, count uintptr) []V {
		return readList(r, &cList[C]{(*C)(items), count}, read)
	}
}
