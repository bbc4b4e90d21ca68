package msg

import "math"

// maxDepth is how deeply arrays and maps may nest in a message.
const maxDepth = 16

// A family is one of msgpack's types, whatever width it was written in.
type family uint8

const (
	familyBroken family = iota // cut short, an extension type, or the unused byte 0xc1
	familyNil
	familyBool
	familyUnsigned
	familyNegative
	familyFloat
	familyString
	familyBinary
	familyArray
	familyMap
)

func (f family) String() string {
	return [...]string{"a broken value", "nil", "a boolean", "a whole number", "a negative number",
		"a number", "a string", "binary data", "an array", "a map"}[f]
}

// A token is one msgpack value, or the header of an array or map.
type token struct {
	family family
	// bits is the value of a boolean or integer, the IEEE 754 bits of a
	// float64, or the length of a string, binary, array or map.
	bits uint64
}

// A scanner reads tokens from a message. It never allocates.
type scanner struct {
	data []byte
	at   int
}

// next reads one token. The bytes of a string or binary are passed over; body returns them.
func (s *scanner) next() token {
	if s.at >= len(s.data) {
		return token{}
	}
	c := s.data[s.at]
	s.at++
	switch {
	case c <= 0x7f:
		return token{familyUnsigned, uint64(c)}
	case c <= 0x8f:
		return token{familyMap, uint64(c & 0x0f)}
	case c <= 0x9f:
		return token{familyArray, uint64(c & 0x0f)}
	case c <= 0xbf:
		return s.pass(token{familyString, uint64(c & 0x1f)})
	case c >= 0xe0:
		return token{familyNegative, uint64(int8(c))}
	}
	switch c {
	case 0xc0:
		return token{family: familyNil}
	case 0xc2, 0xc3:
		return token{familyBool, uint64(c - 0xc2)}
	case 0xc4, 0xc5, 0xc6:
		return s.pass(s.number(familyBinary, 1<<(c-0xc4)))
	case 0xca:
		t := s.number(familyFloat, 4)
		t.bits = math.Float64bits(float64(math.Float32frombits(uint32(t.bits))))
		return t
	case 0xcb:
		return s.number(familyFloat, 8)
	case 0xcc, 0xcd, 0xce, 0xcf:
		return s.number(familyUnsigned, 1<<(c-0xcc))
	case 0xd0, 0xd1, 0xd2, 0xd3:
		return s.signed(1 << (c - 0xd0))
	case 0xd9, 0xda, 0xdb:
		return s.pass(s.number(familyString, 1<<(c-0xd9)))
	case 0xdc, 0xdd:
		return s.number(familyArray, 2<<(c-0xdc))
	case 0xde, 0xdf:
		return s.number(familyMap, 2<<(c-0xde))
	}
	return token{}
}

// number reads a big-endian integer of width bytes.
func (s *scanner) number(f family, width int) token {
	if width > len(s.data)-s.at {
		return token{}
	}
	t := token{family: f}
	for _, b := range s.data[s.at : s.at+width] {
		t.bits = t.bits<<8 | uint64(b)
	}
	s.at += width
	return t
}

func (s *scanner) signed(width int) token {
	t := s.number(familyUnsigned, width)
	unused := 64 - 8*width
	if n := int64(t.bits<<unused) >> unused; n < 0 {
		return token{familyNegative, uint64(n)}
	}
	return t
}

func (s *scanner) pass(t token) token {
	if t.bits > uint64(len(s.data)-s.at) {
		return token{}
	}
	s.at += int(t.bits)
	return t
}

// body returns the bytes of the string or binary that next has just read.
func (s *scanner) body(t token) []byte {
	return s.data[s.at-int(t.bits) : s.at : s.at]
}

// skip passes over whatever is nested in t, and says what is wrong with it, if anything.
func (s *scanner) skip(t token, depth int) (fault string) {
	children := t.bits
	switch t.family {
	case familyBroken:
		return "it is cut short, or holds an extension type"
	case familyMap:
		children *= 2
	case familyArray:
	default:
		return ""
	}
	if depth >= maxDepth {
		return "it is nested too deeply"
	}
	if children > uint64(len(s.data)-s.at) {
		return "it declares more elements than it has bytes"
	}
	for range children {
		if fault := s.skip(s.next(), depth+1); fault != "" {
			return fault
		}
	}
	return ""
}

// validate checks that data is exactly one msgpack map, with every declared
// length within the bytes left, nesting capped and no extension types. It
// returns the value of the key "v", or a nil token if there is none.
func validate(data []byte) (version token, err *Error) {
	s := scanner{data: data}
	top := s.next()
	if top.family != familyMap {
		return token{}, Errorf(CodeInvalid, "the message is not a msgpack map")
	}
	version = token{family: familyNil}
	for range top.bits {
		key := s.next()
		if key.family != familyString {
			return token{}, malformed(s.at, "it is cut short, or a key is not a string")
		}
		isVersion := string(s.body(key)) == "v"
		value := s.next()
		if fault := s.skip(value, 1); fault != "" {
			return token{}, malformed(s.at, fault)
		}
		if isVersion {
			version = value
		}
	}
	if s.at < len(data) {
		return token{}, malformed(s.at, "more bytes follow its end")
	}
	return version, nil
}

func malformed(at int, fault string) *Error {
	return Errorf(CodeInvalid, "the message is malformed at byte %d: %s", at, fault)
}

// whole returns an integer, or a float that is exactly one, as a sign and its
// two's complement bits. Floats past 2^53 are refused: they may have been rounded.
func (t token) whole() (bits uint64, negative, ok bool) {
	switch t.family {
	case familyUnsigned, familyNegative:
		return t.bits, t.family == familyNegative, true
	case familyFloat:
		f := math.Float64frombits(t.bits)
		if f == math.Trunc(f) && math.Abs(f) < 1<<53 {
			return uint64(int64(f)), f < 0, true
		}
	}
	return 0, false, false
}

// real returns any number as a float64.
func (t token) real() (f float64, ok bool) {
	switch t.family {
	case familyUnsigned:
		return float64(t.bits), true
	case familyNegative:
		return float64(int64(t.bits)), true
	case familyFloat:
		return math.Float64frombits(t.bits), true
	}
	return 0, false
}
