package sdkgen

import "slices"

// A Model is what pkg/msg declares, with nothing of Go left in it but the names.
type Model struct {
	// Structs are in an order in which each follows all that it holds or embeds.
	Structs []*Struct
	Enums   []*Enum
	// Aliases are the named types that have no constants, such as Tick and Point.
	Aliases []*Alias
	// Consts are the limits and defaults.
	Consts []Const
}

// A Kind is the shape of a Type.
type Kind int

// The kinds.
const (
	Bool Kind = iota
	Int       // Go's int, which always fits 32 bits in a message
	Int64
	Uint8
	Uint32
	Uint64
	Float32
	Float64
	String
	Bytes
	Array    // Len of Elem
	List     // any number of Elem
	Map      // from strings to Elem
	Optional // an Elem, or none
	EnumRef
	StructRef
)

// A Type is that of a field.
type Type struct {
	Kind Kind
	// Alias names the Alias that it was declared as, if any. The rest says what that stands for.
	Alias  string
	Elem   *Type
	Len    int
	Enum   *Enum
	Struct *Struct
}

// A Struct is a message, or a part of one. A generic type gives one for each type of its union,
// as ListAnswer gives ObstacleListAnswer, and none if it takes any type.
type Struct struct {
	Name, Doc string
	// Fields has those of embedded structs too, in their place.
	Fields []Field
	// Embeds has the structs that it embeds itself.
	Embeds []*Struct
	// Public says that callers of an SDK see it: it is not just a part of the protocol.
	Public bool
	// Wire says that it travels as a msgpack map. One that doesn't, such as Order, travels in packed columns or not at all.
	Wire bool
}

// A Field is one key of a Struct. Agent's TTL is given as TTLMS, an Int64 with no Key.
type Field struct {
	Name, Doc string
	// Key is its msgpack key and JSON its key in JSON. Either is empty if it has none.
	Key, JSON string
	// OmitEmpty says that it is left out when zero, and so that a caller need not give it.
	OmitEmpty bool
	Type      *Type
	// Embedded is the one of the struct's Embeds that it comes from, or nil.
	Embedded *Struct
}

// An Enum is a named type with constants. A newer server may send values that it does not list.
type Enum struct {
	Name, Doc string
	// Kind is String or Uint8.
	Kind   Kind
	Values []Value
}

// A Value is one constant of an Enum.
type Value struct {
	// Name is as in Go, such as MoverOnLink, and Short is without what all its Enum's share: OnLink.
	Name, Short, Doc string
	// Text is the value of a String enum, or a Uint8's name in JSON. Number is the value of a Uint8.
	Text   string
	Number int
}

// An Alias is another name for a Type.
type Alias struct {
	Name, Doc string
	Type      *Type
}

// A Const is a number with a name.
type Const struct {
	Name, Doc string
	// Literal is in decimal, and has a point unless Whole.
	Literal string
	Whole   bool
}

// Struct returns the struct of that name, or nil.
func (m *Model) Struct(name string) *Struct {
	if i := slices.IndexFunc(m.Structs, func(s *Struct) bool { return s.Name == name }); i >= 0 {
		return m.Structs[i]
	}
	return nil
}

// Innermost returns the type that is left once arrays, lists, maps and optionals are taken off.
func (t *Type) Innermost() *Type {
	for t.Elem != nil {
		t = t.Elem
	}
	return t
}

// Reach returns the named structs and all that their fields hold, in the order of Structs.
func (m *Model) Reach(names ...string) []*Struct {
	reached := map[*Struct]bool{}
	for _, s := range slices.Backward(m.Structs) {
		if reached[s] = reached[s] || slices.Contains(names, s.Name); reached[s] {
			for _, f := range s.Fields {
				reached[f.Type.Innermost().Struct] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(m.Structs), func(s *Struct) bool { return !reached[s] })
}
