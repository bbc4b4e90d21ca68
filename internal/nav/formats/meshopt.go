package formats

import (
	"encoding/binary"
	"fmt"
	"math"
)

const meshoptExtension = "EXT_meshopt_compression"

// A meshoptView says where a buffer view's compressed bytes are, and what they unpack to.
type meshoptView struct {
	Buffer, ByteOffset, ByteLength int
	ByteStride, Count              int
	Mode, Filter                   string
}

// unpack returns the bytes of a compressed buffer view. They count against the file's limit.
func (f *gltfFile) unpack(v *meshoptView) ([]byte, error) {
	if data, done := f.unpacked[v]; done {
		return data, nil
	}
	buffer, err := f.buffer(v.Buffer)
	if err != nil {
		return nil, err
	}
	if min(v.ByteOffset, v.ByteLength) < 0 || v.ByteLength > len(buffer)-v.ByteOffset {
		return nil, damaged("buffer %d is cut short at %d bytes", v.Buffer, len(buffer))
	}
	// No mode packs more than 64 elements in a byte.
	if v.ByteStride < 1 || v.ByteStride > 256 || v.Count < 0 || v.Count > 64*v.ByteLength {
		return nil, damaged("%d compressed bytes cannot hold %d elements of %d bytes", v.ByteLength, v.Count, v.ByteStride)
	}
	if f.reader.bytesLeft -= int64(v.Count) * int64(v.ByteStride); f.reader.bytesLeft < 0 {
		return nil, tooMany("MiB once it is decompressed", MaxBytes>>20)
	}
	data, err := v.decode(buffer[v.ByteOffset:][:v.ByteLength])
	f.unpacked[v] = data
	return data, err
}

func (v *meshoptView) decode(packed []byte) ([]byte, error) {
	in, out := &byteStream{rest: packed}, make([]byte, v.Count*v.ByteStride)
	isIndex := v.ByteStride == 2 || v.ByteStride == 4
	switch header := in.byte(); {
	case v.Mode == "ATTRIBUTES" && header == 0xa0 && v.ByteStride%4 == 0:
		in.attributes(out, v.ByteStride)
	case v.Mode == "TRIANGLES" && header == 0xe1 && isIndex && v.Count%3 == 0:
		in.triangles(v.Count/3, indexWriter(out, v.ByteStride))
	case v.Mode == "INDICES" && header == 0xd1 && isIndex:
		in.indices(v.Count, indexWriter(out, v.ByteStride))
	default:
		return nil, fmt.Errorf("%w: meshopt compression of kind %.20q and version %#x; export it again with mesh compression turned off", ErrUnsupported, v.Mode, header)
	}
	if in.overrun || len(in.rest) > 0 {
		return nil, damaged("its compressed data has the wrong length")
	}
	switch {
	case v.Filter == "" || v.Filter == "NONE":
	case v.Filter == "EXPONENTIAL" && v.Mode == "ATTRIBUTES":
		for at := 0; at < len(out); at += 4 { // a signed byte of exponent over 24 bits of mantissa
			word := int32(binary.LittleEndian.Uint32(out[at:]))
			binary.LittleEndian.PutUint32(out[at:], math.Float32bits(float32(math.Ldexp(float64(word<<8>>8), int(word>>24)))))
		}
	default:
		return nil, damaged("positions or indices have the filter %.20q", v.Filter)
	}
	return out, nil
}

func indexWriter(out []byte, size int) func(index uint32) {
	return func(index uint32) {
		for i := range size {
			out[i] = byte(index >> (8 * i))
		}
		out = out[size:]
	}
}

// A byteStream gives zeros past its end, and remembers that it did.
type byteStream struct {
	rest    []byte
	overrun bool
}

func (s *byteStream) take(n int) []byte {
	if n > len(s.rest) {
		s.overrun = true
		return make([]byte, n)
	}
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	return taken
}

// takeLast takes from the far end.
func (s *byteStream) takeLast(n int) []byte {
	if n > len(s.rest) {
		return s.take(n)
	}
	taken := s.rest[len(s.rest)-n:]
	s.rest = s.rest[:len(s.rest)-n]
	return taken
}

func (s *byteStream) byte() byte { return s.take(1)[0] }

func (s *byteStream) varint() uint32 {
	v, n := binary.Uvarint(s.rest)
	if n <= 0 {
		s.overrun = true
		return 0
	}
	s.rest = s.rest[n:]
	return uint32(v)
}

func unzigzag[T uint8 | uint32](v T) T { return v>>1 ^ -(v & 1) }

// attributes reads blocks of elements. In a block each byte of the element comes by itself, as its
// differences from one element to the next, in groups of 16. The element before the first ends the stream.
func (s *byteStream) attributes(out []byte, stride int) {
	tail := s.takeLast(max(32, stride))
	last := append([]byte(nil), tail[len(tail)-stride:]...)
	for perBlock := min(8192/stride&^15, 256); len(out) > 0 && !s.overrun; {
		count := min(perBlock, len(out)/stride)
		for k := range stride {
			widths := s.take((count + 63) / 64)
			var group [16]byte
			for i := range count {
				if i%16 == 0 {
					group = s.group([4]int{0, 2, 4, 8}[widths[i/64]>>(i/16%4*2)&3])
				}
				last[k] += unzigzag(group[i%16])
				out[i*stride+k] = last[k]
			}
		}
		out = out[count*stride:]
	}
}

// group reads 16 values of so many bits. One that is all ones stands for a whole byte that follows them.
func (s *byteStream) group(bits int) (values [16]byte) {
	packed := s.take(2 * bits)
	if bits == 0 || bits == 8 {
		copy(values[:], packed)
		return values
	}
	escape := byte(1<<bits - 1)
	for i := range values {
		if values[i] = packed[i*bits/8] >> (8 - bits - i*bits%8) & escape; values[i] == escape {
			values[i] = s.byte()
		}
	}
	return values
}

// indices reads differences, each from the last index of one of two runs.
func (s *byteStream) indices(count int, write func(uint32)) {
	s.takeLast(4)
	var last [2]uint32
	for range count {
		v := s.varint()
		last[v&1] += unzigzag(v >> 1)
		write(last[v&1])
	}
}

// A recent holds the last 16 things that were pushed.
type recent[T any] struct {
	ring   [16]T
	pushed uint8
}

func (r *recent[T]) push(v T)      { r.ring[r.pushed&15], r.pushed = v, r.pushed+1 }
func (r *recent[T]) ago(n uint8) T { return r.ring[(r.pushed-1-n)&15] }

// triangles reads a code for each, which makes it of recent edges and vertices, of vertices not used
// yet, and of indices that are spelt out after the codes.
func (s *byteStream) triangles(count int, write func(uint32)) {
	codes, table := s.take(count), s.takeLast(16)
	var edges recent[[2]uint32]
	var vertices recent[uint32]
	var unused, spelt uint32
	const fresh, follows = 0, 15
	vertex := func(how, age uint8) uint32 {
		switch how {
		case fresh:
			unused++
			return unused - 1
		case follows:
			spelt += unzigzag(s.varint())
			return spelt
		}
		return vertices.ago(age)
	}
	for _, code := range codes {
		var t [3]uint32
		if edge, how := code>>4, code&15; edge < 15 {
			t[0], t[1] = edges.ago(edge)[0], edges.ago(edge)[1]
			if how == 13 || how == 14 { // one before or after the last that was spelt out
				spelt += 2*uint32(how) - 27
				t[2] = spelt
			} else {
				t[2] = vertex(how, how)
			}
			if how == fresh || how >= 13 {
				vertices.push(t[2])
			}
		} else {
			first, others := uint8(fresh), table[how]
			if how >= 14 {
				if others = s.byte(); others == 0 {
					unused = 0
				}
				first = (how - 14) * follows
			}
			hows := [3]uint8{first, others >> 4, others & 15}
			for k, how := range hows {
				t[k] = vertex(how, how-1)
			}
			for k, how := range hows {
				if how == fresh || how == follows {
					vertices.push(t[k])
				}
			}
			edges.push([2]uint32{t[1], t[0]})
		}
		edges.push([2]uint32{t[2], t[1]})
		edges.push([2]uint32{t[0], t[2]})
		for _, index := range t {
			write(index)
		}
	}
}
