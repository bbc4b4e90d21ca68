package sdkgen

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A native is the model as libkehai has it: the structs that its operations reach, laid out for C.
// The backends of Go, C, C++ and C# share it, which is why they agree on every byte.
type native struct {
	*Model
	operations []nativeOperation
	structs    []*Struct
	enums      []*Enum
	// in and out say which types, by their typeWord, are in operations' inputs and in their results.
	in, out map[string]bool
	types   []*Type  // all of those, each after what it holds
	kinds   []string // the words of results' items; a result's kind is its place here, from 1
	abi     uint32   // a hash of the C declarations
}

type nativeOperation struct {
	number               int
	on, name, param, doc string
	takes, gives         *Type // nil for none, and a List for a batch
	optional             bool
}

func nativeFiles(root string) ([]*File, error) {
	m, err := Load(filepath.Join(root, "pkg", "msg"), filepath.Join(root, "internal", "libkehai", "arguments.go"))
	if err != nil {
		return nil, err
	}
	n := &native{Model: m, in: map[string]bool{}, out: map[string]bool{}}
	n.reach(&Type{Kind: StructRef, Struct: m.Struct("Error")}, n.out)
	for i, row := range nativeOperations {
		takes, param, _ := strings.Cut(row[2], " ")
		o := nativeOperation{number: i, on: row[0], name: row[1], param: param, doc: row[4], optional: strings.HasSuffix(takes, "?")}
		o.takes, o.gives = n.parse(strings.TrimSuffix(takes, "?")), n.parse(row[3])
		if (o.takes == nil) != (takes == "") || (o.gives == nil) != (row[3] == "") {
			return nil, fmt.Errorf("the operation %s takes or gives a type that is not declared", o.name)
		}
		n.reach(o.takes, n.in)
		n.reach(o.gives, n.out)
		if o.gives != nil && n.kind(o.gives) == 0 {
			n.kinds = append(n.kinds, typeWord(itemOf(o.gives)))
		}
		n.operations = append(n.operations, o)
	}
	files := n.c() // first, for the hash
	inGo, err := n.goFile()
	return append(files, inGo, n.cpp(), n.csharpTypes(), n.csharpCalls()), err
}

var nativeScalars = map[Kind]struct {
	word, inGo, inC, inCSharp string
	size                      int
}{
	Bool: {"Bool", "bool", "bool", "bool", 1}, Int: {"Int", "int", "int32_t", "int", 4}, Int64: {"Int64", "int64", "int64_t", "long", 8},
	Uint8: {"Byte", "uint8", "uint8_t", "byte", 1}, Uint32: {"Uint32", "uint32", "uint32_t", "uint", 4}, Uint64: {"Uint64", "uint64", "uint64_t", "ulong", 8},
	Float32: {"Float", "float32", "float", "float", 4}, Float64: {"Double", "float64", "double", "double", 8},
	String: {"Text", "string", "const char *", "string?", 8},
}

// parse returns the type of that name, or nil.
func (n *native) parse(name string) *Type {
	if item, ok := strings.CutPrefix(name, "[]"); ok && n.parse(item) != nil {
		return &Type{Kind: List, Elem: n.parse(item)}
	}
	if s := n.Struct(name); s != nil {
		return &Type{Kind: StructRef, Struct: s}
	}
	for _, a := range n.Aliases {
		if a.Name == name {
			return &Type{Kind: a.Type.Kind, Elem: a.Type.Elem, Len: a.Type.Len, Alias: name}
		}
	}
	for kind, scalar := range nativeScalars {
		if scalar.inGo == name {
			return &Type{Kind: kind}
		}
	}
	if t := (&Type{Kind: Uint64, Alias: name}); isHandle(t) {
		return t
	}
	return nil
}

func isHandle(t *Type) bool {
	return t.Alias == "Call" || slices.ContainsFunc(nativeHandles, func(h [2]string) bool { return h[0] == t.Alias })
}

// reach notes that t and all that it holds are on one side of the operations.
func (n *native) reach(t *Type, side map[string]bool) {
	if t == nil {
		return
	}
	if t.Kind == Bytes {
		t.Kind, t.Elem = List, &Type{Kind: Uint8}
	}
	word := typeWord(t)
	if side[word] {
		return
	}
	n.reach(t.Elem, side)
	if t.Kind == StructRef {
		for _, f := range t.Struct.Fields {
			n.reach(f.Type, side)
		}
	}
	if !n.in[word] && !n.out[word] {
		n.types = append(n.types, t)
		switch t.Kind {
		case StructRef:
			n.structs = append(n.structs, t.Struct)
		case EnumRef:
			n.enums = append(n.enums, t.Enum)
		}
	}
	side[word] = true
}

// typeWord names a type, in Go's manner.
func typeWord(t *Type) string {
	switch t.Kind {
	case StructRef:
		return t.Struct.Name
	case EnumRef:
		return t.Enum.Name
	case Array:
		return cmp.Or(t.Alias, "Vector")
	case List:
		return typeWord(t.Elem) + "List"
	case Map:
		return "Named" + typeWord(t.Elem) + "List"
	case Optional:
		return "Optional" + typeWord(t.Elem)
	}
	return cmp.Or(t.Alias, nativeScalars[t.Kind].word)
}

// itemOf returns the type of the items that cross for a parameter or result.
func itemOf(t *Type) *Type {
	if t.Kind == List {
		return t.Elem
	}
	return t
}

func (n *native) kind(result *Type) int { return 1 + slices.Index(n.kinds, typeWord(itemOf(result))) }

func (n *native) closeNumber() int {
	return slices.IndexFunc(n.operations, func(o nativeOperation) bool { return o.name == "Close" })
}

// isPointer reports whether t is an optional struct, which C has as a pointer. Other optionals have a flag.
func isPointer(t *Type) bool { return t.Kind == Optional && t.Elem.Kind == StructRef }

// layout returns the size and alignment of a type in C, on a 64-bit platform.
func layout(t *Type) (size, align int) {
	switch {
	case t.Kind == StructRef:
		_, size, align = layoutStruct(t.Struct)
	case t.Kind == EnumRef && t.Enum.Kind == String:
		size, align = 4, 4
	case t.Kind == EnumRef:
		size, align = 1, 1
	case t.Kind == Array:
		size, align = layout(t.Elem)
		size *= t.Len
	case t.Kind == List || t.Kind == Map:
		size, align = 16, 8
	case isPointer(t):
		size, align = 8, 8
	case t.Kind == Optional:
		size, align = layout(t.Elem)
		size += align
	default:
		size, align = nativeScalars[t.Kind].size, nativeScalars[t.Kind].size
	}
	return size, align
}

func layoutStruct(s *Struct) (offsets []int, size, align int) {
	align = 1
	for _, f := range s.Fields {
		fieldSize, fieldAlign := layout(f.Type)
		size = (size + fieldAlign - 1) / fieldAlign * fieldAlign
		offsets, size, align = append(offsets, size), size+fieldSize, max(align, fieldAlign)
	}
	return offsets, (size + align - 1) / align * align, align
}

// enumValues returns an enum's values with their numbers in C. One of strings gets a 0 for "" if it has
// none, and a -1 for whatever a newer server may send.
func enumValues(e *Enum) []Value {
	if e.Kind != String {
		return e.Values
	}
	values := slices.Clone(e.Values)
	if e.Name == "Code" {
		values = slices.Insert(values, 0, Value{Name: "CodeOk", Short: "Ok"})
	} else if values[0].Text != "" {
		values = slices.Insert(values, 0, Value{Name: e.Name + "Unset", Short: "Unset"})
	}
	for i := range values {
		values[i].Number = i
	}
	return append(values, Value{Name: e.Name + "Other", Short: "Other", Text: "other", Number: -1, Doc: "one that this release does not know"})
}

// enumDoc leaves out what is said of a Code in Go alone.
func enumDoc(e *Enum) string {
	doc, _, _ := strings.Cut(strings.Join(strings.Fields(e.Doc), " "), " A Code is an error")
	return doc
}

// enumTexts returns the quoted texts of the values from 0 on.
func enumTexts(e *Enum) string {
	var texts []string
	for _, v := range enumValues(e) {
		if v.Number >= 0 {
			texts = append(texts, fmt.Sprintf("%q", v.Text))
		}
	}
	return strings.Join(texts, ", ")
}

// limits returns the constants that a game may need.
func (n *native) limits() []Const {
	return slices.DeleteFunc(slices.Clone(n.Consts), func(c Const) bool { return c.Name == "Version" })
}

// A naming is how one language spells what the doc comments refer to.
type naming struct {
	field, typ, limit func(string) string
	value             func(*Enum, Value) string
}

// reword returns a doc comment, on one line, in a language's names. s is the struct that it is about, or nil.
func (n *native) reword(doc string, s *Struct, names naming) string {
	doc = Reword(strings.Join(strings.Fields(doc), " "), func(word string) string {
		if word == "Nil" {
			return "Unset"
		}
		if s != nil && word != s.Name && slices.ContainsFunc(s.Fields, func(f Field) bool { return f.Name == word }) {
			return names.field(word)
		}
		if slices.ContainsFunc(n.Consts, func(c Const) bool { return c.Name == word }) {
			return names.limit(word)
		}
		for _, e := range n.enums {
			if i := slices.IndexFunc(e.Values, func(v Value) bool { return v.Name == word }); i >= 0 {
				return names.value(e, e.Values[i])
			}
		}
		if n.in[word] || n.out[word] {
			return names.typ(word)
		}
		return word
	})
	return strings.NewReplacer(" nil", " unset", "An kehai_", "A kehai_", " an kehai_", " a kehai_").Replace(doc)
}

// fieldDoc is that of field i, or none if it shares the comment of the field before.
func fieldDoc(s *Struct, i int) string {
	if i > 0 && s.Fields[i-1].Doc == s.Fields[i].Doc {
		return ""
	}
	return s.Fields[i].Doc
}

// comment adds a comment, in lines of about 120 columns that each start with prefix.
func (f *File) comment(prefix, text string) {
	line := prefix
	for _, word := range strings.Fields(text) {
		if len(line)+len(word) >= 120 {
			f.Line("%s", line)
			line = prefix
		}
		line += " " + word
	}
	if line != prefix {
		f.Line("%s", line)
	}
}
