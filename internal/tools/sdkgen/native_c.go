package sdkgen

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"
)

func cName(word string) string     { return "kehai_" + Snake(word) }
func cConstant(word string) string { return strings.ToUpper(cName(word)) }

// cField serves C++ too, in which "or" is a keyword.
func cField(name string) string {
	if name == "Or" {
		return "or_"
	}
	return Snake(name)
}

func backquoted(name string) string { return "`" + cField(name) + "`" }

var cNaming = naming{backquoted, cName, cConstant, func(_ *Enum, v Value) string { return cConstant(v.Name) }}

func cType(t *Type) string {
	if scalar, ok := nativeScalars[t.Kind]; ok && t.Alias == "" {
		return scalar.inC
	}
	if isPointer(t) {
		return cPointer(t.Elem)
	}
	return cName(typeWord(t))
}

func cPointer(t *Type) string {
	if t.Kind == String {
		return "const char *const *"
	}
	return "const " + cType(t) + " *"
}

func cDeclare(typ, name string) string {
	if strings.HasSuffix(typ, "*") {
		return typ + name
	}
	return typ + " " + name
}

var cComment = regexp.MustCompile(`(?m) *//.*\n`)

// c writes the two generated parts of kehai.h, and sets the ABI's hash.
func (n *native) c() []*File {
	types, calls := &File{Path: "sdk/c/include/kehai_types.h"}, &File{Path: "sdk/c/include/kehai_calls.h"}
	for _, f := range []*File{types, calls} {
		f.Line("// %s\n// Include kehai.h, which explains these.", Notice)
	}
	n.cTypes(types)
	n.cCalls(calls)
	n.abi = crc32.ChecksumIEEE([]byte(strings.Join(strings.Fields(cComment.ReplaceAllString(types.String()+calls.String(), "\n")), " ")))
	types.Line("\n// A hash of the declarations, by which the library refuses the header of another release.\n#define KEHAI_ABI %#xu\n", n.abi)
	for _, c := range n.limits() {
		types.comment("//", n.reword(c.Doc, nil, cNaming))
		types.Line("#define %s (%s)", cConstant(c.Name), c.Literal)
	}
	return []*File{types, calls}
}

func (n *native) cTypes(f *File) {
	for _, h := range nativeHandles {
		f.Line("")
		f.comment("//", h[1])
		f.Line("typedef struct %s { uint64_t id; } %[1]s;", cName(h[0]))
	}
	for _, t := range n.types {
		name := cName(typeWord(t))
		switch {
		case t.Kind == StructRef:
			f.Line("")
			f.comment("//", n.reword(t.Struct.Doc, t.Struct, cNaming))
			f.Line("typedef struct %s {", name)
			for i, field := range t.Struct.Fields {
				f.comment("  //", n.reword(fieldDoc(t.Struct, i), t.Struct, cNaming))
				f.Line("  %s;", cDeclare(cType(field.Type), cField(field.Name)))
			}
			f.Line("} %s;", name)
		case t.Kind == EnumRef:
			n.cEnum(f, t.Enum)
		case t.Kind == Array:
			f.Line("typedef struct %s { %s x, y, z; } %[1]s;", name, cType(t.Elem))
		case t.Kind == List:
			f.Line("typedef struct %s { %sitems; size_t count; } %[1]s;", name, cPointer(t.Elem))
		case t.Kind == Map:
			entry := strings.TrimSuffix(name, "_list")
			f.Line("typedef struct %s { const char *name; %s value; } %[1]s;", entry, cType(t.Elem))
			f.Line("typedef struct %s { const %s *items; size_t count; } %[1]s;", name, entry)
		case t.Kind == Optional && !isPointer(t):
			f.Line("typedef struct %s { bool set; %s value; } %[1]s;", name, cType(t.Elem))
		case t.Alias != "" && !isHandle(t):
			f.Line("typedef %s %s;", nativeScalars[t.Kind].inC, name)
		}
	}
}

func (n *native) cEnum(f *File, e *Enum) {
	name, number := cName(e.Name), "uint8_t"
	if e.Kind == String {
		number = "int32_t"
	}
	f.Line("")
	f.comment("//", n.reword(enumDoc(e), nil, cNaming))
	f.Line("typedef %s %s;\nenum {", number, name)
	for _, v := range enumValues(e) {
		f.comment("  //", n.reword(v.Doc, nil, cNaming))
		f.Line("  %s = %d,", cConstant(v.Name), v.Number)
	}
	f.Line("};\nstatic inline const char *%s_name(%[1]s value) {\n  static const char *const names[] = {%s};", name, enumTexts(e))
	f.Line("  return (size_t)value < sizeof names / sizeof *names ? names[value] : \"other\";\n}")
}

func (o *nativeOperation) cFunction() string { return cName(o.on + o.name) }

func cGetter(result *Type) string { return cName("Get" + typeWord(result)) }

func (n *native) cCalls(f *File) {
	declared := map[string]bool{}
	for _, o := range n.operations {
		if o.gives != nil && !declared[cGetter(o.gives)] {
			declared[cGetter(o.gives)] = true
			shape, types := "VALUE", cType(itemOf(o.gives))
			switch o.gives.Kind {
			case List:
				shape, types = "LIST", types+", "+cType(o.gives)
			case StructRef:
				shape = "STRUCT"
			}
			f.Line("KEHAI_GET_%s(%s, %s, %d)", shape, cGetter(o.gives), types, n.kind(o.gives))
		}
	}
	for _, o := range n.operations {
		if o.on != "Handle" {
			cCall(f, &o)
			continue
		}
		for _, h := range nativeHandles {
			o.on, o.doc = h[0], "Closes the handle. Closing it again is no error."
			if o.on == "World" {
				o.doc += " Changes under way get 3 s to end, and then all that the handle owns leaves the world."
			}
			cCall(f, &o)
		}
	}
}

func cCall(f *File, o *nativeOperation) {
	var params []string
	target, items, doc, before := "0", "NULL, 0", o.doc, ""
	if o.on != "" {
		params, target = append(params, cName(o.on)+" "+Snake(o.on)), Snake(o.on)+".id"
	}
	switch t := o.takes; {
	case t == nil:
	case t.Kind == List:
		params, items = append(params, cPointer(t.Elem)+o.param, "size_t count"), o.param+", count"
	case typeWord(t) == "FrameRequest":
		params, items = append(params, "const kehai_frame *last", "const kehai_frame_query *query"), "&request, 1"
		before, doc = "  kehai_frame_request request = kehai_frame_after(last, query);\n", doc+" Both `last` and `query` may be NULL."
	case t.Kind == StructRef:
		params, items = append(params, cPointer(t)+o.param), fmt.Sprintf("%s, %[1]s != NULL", o.param)
	default:
		params, items = append(params, cDeclare(cType(t), o.param)), "&"+o.param+", 1"
	}
	if o.optional {
		doc += " `" + o.param + "` may be NULL."
	}
	if o.gives != nil {
		doc += " Read it with " + cGetter(o.gives) + "."
	}
	if params == nil {
		params = []string{"void"}
	}
	f.Line("")
	f.comment("//", doc)
	f.Line("static inline kehai_call %s(%s) {\n%s  return kehai_start(KEHAI_ABI, %s, %d, %s);\n}", o.cFunction(), strings.Join(params, ", "), before, target, o.number, items)
}
