package sdkgen

import (
	"fmt"
	"slices"
	"strings"
)

var cppNaming = naming{
	backquoted, Pascal, func(name string) string { return "limits::" + Snake(name) },
	func(e *Enum, v Value) string { return e.Name + "::" + v.Short },
}

func cppType(t *Type) string {
	switch {
	case t.Kind == String:
		return "std::string"
	case t.Kind == List:
		return "std::vector<" + cppType(t.Elem) + ">"
	case t.Kind == Map:
		return "std::map<std::string, " + cppType(t.Elem) + ">"
	case t.Kind == Optional:
		return "std::optional<" + cppType(t.Elem) + ">"
	case t.Alias == "" && nativeScalars[t.Kind].size > 0:
		return nativeScalars[t.Kind].inC
	}
	return Pascal(typeWord(t))
}

// cppFieldType differs from cppType for an Agent, which is laid out as in C so that a batch crosses as it is.
func cppFieldType(s *Struct, t *Type) string {
	switch {
	case s.Name == "Agent" && t.Kind == String:
		return "Name"
	case s.Name == "Agent" && t.Kind == Optional:
		return "Maybe<" + cppType(t.Elem) + ">"
	}
	return cppType(t)
}

// cpp writes the types and the classes of the C++ SDK.
func (n *native) cpp() *File {
	f := &File{Path: "sdk/cpp/include/kehai/generated.hpp"}
	f.Line("// %s\n// Include kehai.hpp, which explains these.\n#pragma once\n\n#include \"core.hpp\"\n\nnamespace kehai {\n\nnamespace limits {", Notice)
	for _, c := range n.limits() {
		f.Line("inline constexpr auto %s = %s;", Snake(c.Name), cConstant(c.Name))
	}
	f.Line("}\n")
	for _, t := range n.types {
		if t.Kind == Uint64 && t.Alias != "" && !isHandle(t) {
			f.Line("using %s = %s;", cppType(t), cType(t))
		}
	}
	for _, e := range n.enums {
		f.Line("")
		f.comment("///", n.reword(enumDoc(e), nil, cppNaming))
		f.Line("enum class %s : %s {", e.Name, cName(e.Name))
		for _, v := range enumValues(e) {
			f.Line("  %s = %d,%s", v.Short, v.Number, strings.TrimSuffix(" ///< "+n.reword(v.Doc, nil, cppNaming), " ///< "))
		}
		f.Line("};\ninline const char* to_string(%s value) { return %s_name(static_cast<%[2]s>(value)); }", e.Name, cName(e.Name))
	}
	for _, s := range n.structs {
		n.cppStruct(f, s)
	}
	f.Line("\n} // namespace kehai\n\n#include \"call.hpp\"\n\nnamespace kehai {")
	for _, h := range nativeHandles {
		if h[0] != "Queue" {
			n.cppClass(f, h[0], h[1])
		}
	}
	f.Line("\n} // namespace kehai")
	return f
}

func (n *native) cppStruct(f *File, s *Struct) {
	var visits []string
	f.Line("")
	f.comment("///", n.reword(s.Doc, s, cppNaming))
	f.Line("struct %s {", s.Name)
	for i, field := range s.Fields {
		f.comment("  ///", n.reword(fieldDoc(s, i), s, cppNaming))
		f.Line("  %s %s{};", cppFieldType(s, field.Type), cField(field.Name))
		visits = append(visits, "KEHAI_FIELD("+cField(field.Name)+")")
	}
	f.Line("};\nKEHAI_FIELDS(%s, %s, %s)", s.Name, cName(s.Name), strings.Join(visits, " "))
}

func (n *native) cppClass(f *File, class, doc string) {
	f.Line("")
	f.comment("///", doc)
	f.Line("class %s : public detail::Handle<%s, %d> {\npublic:\n  using Handle::Handle;", class, cName(class), n.closeNumber())
	for _, o := range n.operations {
		if o.on != class && (o.on != "" || o.gives.Alias != class) {
			continue
		}
		result := "Done"
		if o.gives != nil {
			result = cppType(o.gives)
		}
		f.Line("")
		f.comment("  ///", o.doc)
		method := func(result, params, input string) {
			head, qualifier, target := "  ", " const", "native().id"
			if o.on == "" {
				head, qualifier, target = "  static ", "", "0"
			}
			f.Line("%sCall<%s> %s(%s)%s { return Call<%[2]s>(detail::start(%[6]s, %[7]d%[8]s)); }", head, result, Snake(o.name), params, qualifier, target, o.number, input)
		}
		switch t := o.takes; {
		case t == nil:
			method(result, "", "")
		case t.Kind == List:
			method(result, fmt.Sprintf("Span<%s> %s", cppType(t.Elem), o.param), ", "+o.param)
			if o.answersEach() && t.Elem.Kind == StructRef {
				method(cppType(o.gives.Elem), "const "+cppType(t.Elem)+"& query", ", detail::one(query)")
			}
		case typeWord(t) == "FrameRequest":
			method(result, "const Frame& last, const FrameQuery& query = {}", ", detail::one(FrameRequest{{last.lineage, last.tick, last.event}, query})")
		default:
			param := cppType(t) + " " + o.param
			if slices.Contains([]Kind{StructRef, String}, t.Kind) {
				param = "const " + cppType(t) + "& " + o.param
			}
			if o.optional {
				param += " = {}"
			}
			method(result, param, ", detail::one("+o.param+")")
		}
	}
	f.Line("};")
}

// answersEach reports whether a batch has one result for each item.
func (o *nativeOperation) answersEach() bool {
	return o.takes != nil && o.takes.Kind == List && o.gives != nil && o.gives.Kind == List
}
