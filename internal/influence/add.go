package influence

import (
	"encoding/binary"
	"sync"

	"github.com/kehai-mesh/kehai/internal/base/prefetch"
)

// A Page has a sum for each node of one chunk.
type Page [1 << ChunkShift]int64

const (
	pageShift = ChunkShift - blockShift // from a block's number to its page's
	pageMask  = 1<<pageShift - 1
)

var freePages = sync.Pool{New: func() any { return new(Page) }}

// newPage returns a page of zeros. It is cleared now and not when freed, since that brings it into the processor's cache.
func newPage() *Page {
	p := freePages.Get().(*Page)
	clear(p[:])
	return p
}

// Free ends the use of a page.
func (p *Page) Free() { freePages.Put(p) }

// Sums adds maps up. It has pages only for the chunks that they touch. The zero value is empty.
type Sums struct {
	pages   []*Page // by chunk
	touched []int32
}

// Add adds weight times scale to the sum of each node of a map.
func (s *Sums) Add(m Map, scale int32) {
	if len(m) == 0 {
		return
	}
	// Blocks ascend, so this bounds-checks all of them for the assembly.
	for last := (*block)(m[len(m)-blockBytes:]).number() >> pageShift; len(s.pages) <= last; {
		s.pages = append(s.pages, nil)
	}
	for left := add(m, s.pages, int64(scale)); left > 0; left = add(m, s.pages, int64(scale)) {
		m = m[len(m)-left:]
		chunk := m.block(0).number() >> pageShift
		s.pages[chunk], s.touched = newPage(), append(s.touched, int32(chunk))
	}
}

// Touched returns the chunks that have had a page since Reset, in any order.
func (s *Sums) Touched() []int32 { return s.touched }

// Take gives the caller a chunk's page, or nil. It may be called for different chunks at the same time.
func (s *Sums) Take(chunk int) (page *Page) {
	if chunk < len(s.pages) {
		page, s.pages[chunk] = s.pages[chunk], nil
	}
	return page
}

// Reset empties the sums.
func (s *Sums) Reset() {
	for _, chunk := range s.touched {
		if page := s.Take(int(chunk)); page != nil {
			page.Free()
		}
	}
	s.touched = s.touched[:0]
}

// Prefetch asks the processor to start reading the map from memory, if it can be asked.
func (m Map) Prefetch() { prefetch.Later(m[:min(len(m), maxPrefetchBytes)]) }

// maxPrefetchBytes is enough of a map for the processor to see the pattern by itself.
const maxPrefetchBytes = 2048

// addPortable adds a map's blocks until one has no page, and returns how many bytes of it are left.
func addPortable(m Map, pages []*Page, scale int64) (left int) {
	for ; len(m) >= blockBytes; m = m[blockBytes:] {
		b := m.block(0)
		page := pages[b.number()>>pageShift]
		if page == nil {
			return len(m)
		}
		part := (*[blockNodes]int64)(page[b.number()&pageMask<<blockShift:])
		low, high := binary.LittleEndian.Uint64(b[numberBytes:]), binary.LittleEndian.Uint64(b[numberBytes+8:])
		part[0] += scale * int64(uint16(low))
		part[1] += scale * int64(uint16(low>>16))
		part[2] += scale * int64(uint16(low>>32))
		part[3] += scale * int64(low>>48)
		part[4] += scale * int64(uint16(high))
		part[5] += scale * int64(uint16(high>>16))
		part[6] += scale * int64(uint16(high>>32))
		part[7] += scale * int64(high>>48)
	}
	return 0
}
