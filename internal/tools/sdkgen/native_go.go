package sdkgen

import (
	"fmt"
	"go/format"
	"strings"
)

// goFile writes the library's side: each struct as C lays it out, the functions that copy it in and out, and the operations' signatures.
func (n *native) goFile() (*File, error) {
	f := &File{Path: "internal/libkehai/messages_gen.go"}
	f.Line("// %s\n\npackage libkehai\n\nimport \"github.com/kehai-mesh/kehai/pkg/msg\"\n", Notice)
	f.Line("// ABI is a hash of the C declarations.\nconst ABI = %#x\n\nconst operationCount = %d\n\nvar (", n.abi, len(n.operations))
	for _, o := range n.operations {
		takes, read, gives, kind, write := "nothing", "nil", "nothing", 0, "nil"
		if o.takes != nil {
			if takes = n.goType(itemOf(o.takes)); takes != "msg.Agent" {
				read = "inputOf(" + n.goCopier("read", itemOf(o.takes)) + ")"
			}
		}
		if o.gives != nil {
			gives, kind, write = n.goType(itemOf(o.gives)), n.kind(o.gives), "outputOf("+n.goCopier("write", itemOf(o.gives))+")"
		}
		f.Line("op%s%s = signature[%s, %s]{%d, %s, %d, %s}", strings.TrimPrefix(o.on, "Handle"), o.name, takes, gives, o.number, read, kind, write)
	}
	f.Line("")
	for _, e := range n.enums {
		if e.Kind == String {
			f.Line("textsOf%s = []msg.%[1]s{%s}", e.Name, enumTexts(e))
		}
	}
	f.Line(")")
	for _, s := range n.structs {
		n.goStruct(f, s)
	}
	source, err := format.Source(f.Bytes())
	f.Reset()
	f.Write(source)
	return f, err
}

func (n *native) goStruct(f *File, s *Struct) {
	var fields, reads, writes []string
	f.Line("\ntype c%s struct {", s.Name)
	for _, field := range s.Fields {
		f.Line("%s %s", field.Name, n.goMirror(field.Type))
		value := "v." + field.Name
		if s.Name == "Agent" && field.Name == "TTLMS" {
			value = "v.TTL.Milliseconds()"
		}
		fields = append(fields, value)
		reads, writes = append(reads, n.goCopy("read", field.Type, "c."+field.Name)), append(writes, n.goCopy("write", field.Type, value))
	}
	f.Line("}")
	name := n.goType(&Type{Kind: StructRef, Struct: s})
	if n.in[s.Name] && s.Name != "Agent" { // an agentBatch reads those
		f.Line("\nfunc read%s(r *reader, c *c%[1]s) (v %s) {\n%s = %s\nreturn v\n}", s.Name, name, strings.Join(fields, ", "), strings.Join(reads, ", "))
	}
	if n.out[s.Name] {
		f.Line("\nfunc write%s(a *arena, v *%s) c%[1]s {\nreturn c%[1]s{%[3]s}\n}", s.Name, name, strings.Join(writes, ", "))
	}
}

// goType returns the name of an item's type in package libkehai.
func (n *native) goType(t *Type) string {
	switch {
	case t.Kind == StructRef && !t.Struct.Public: // it is declared in arguments.go, with no tags
		return t.Struct.Name
	case t.Kind == StructRef || t.Kind == EnumRef || t.Alias != "" && !isHandle(t):
		return "msg." + typeWord(t)
	case t.Kind == Array:
		return fmt.Sprintf("[%d]%s", t.Len, n.goType(t.Elem))
	}
	return nativeScalars[t.Kind].inGo
}

// sameInGo reports whether Go's own type is laid out as C's is.
func sameInGo(t *Type) bool {
	return t.Kind == Array || t.Kind == EnumRef && t.Enum.Kind != String || nativeScalars[t.Kind].size > 0 && t.Kind != Int && t.Kind != String
}

func (n *native) goMirror(t *Type) string {
	switch {
	case sameInGo(t):
		return n.goType(t)
	case t.Kind == String:
		return "*byte"
	case t.Kind == StructRef:
		return "c" + t.Struct.Name
	case t.Kind == List:
		return "cList[" + n.goMirror(t.Elem) + "]"
	case t.Kind == Map:
		return "cList[cNamed[" + n.goMirror(t.Elem) + "]]"
	case isPointer(t):
		return "*" + n.goMirror(t.Elem)
	case t.Kind == Optional:
		return "cOptional[" + n.goMirror(t.Elem) + "]"
	}
	return "int32"
}

// goCopier returns the function that reads or writes an item.
func (n *native) goCopier(verb string, t *Type) string {
	switch {
	case sameInGo(t):
		return verb + "Plain[" + n.goType(t) + "]"
	case t.Kind == List:
		return verb + "PlainList[" + n.goType(t.Elem) + "]"
	}
	return verb + typeWord(t)
}

// goCopy returns the expression that reads or writes a field.
func (n *native) goCopy(verb string, t *Type, field string) string {
	context, list := "a", field
	if verb == "read" {
		context, list = "r", "&"+field
	}
	switch {
	case sameInGo(t):
		return field
	case t.Kind == Int && verb == "read":
		return "int(" + field + ")"
	case t.Kind == EnumRef:
		return fmt.Sprintf("%sEnum(textsOf%s, %s)", verb, t.Enum.Name, field)
	case t.Kind == List && sameInGo(t.Elem):
		return fmt.Sprintf("%sPlainList(%s, &%s)", verb, context, field)
	case t.Kind == List:
		return fmt.Sprintf("%sList(%s, %s, %s)", verb, context, list, n.goCopier(verb, t.Elem))
	case t.Kind == Map:
		return fmt.Sprintf("%sMap(%s, %s)", verb, context, list)
	case isPointer(t):
		return fmt.Sprintf("%sPointer(%s, %s, %s)", verb, context, field, n.goCopier(verb, t.Elem))
	case t.Kind == Optional:
		return fmt.Sprintf("%sOptional(%s)", verb, list)
	}
	return fmt.Sprintf("%s(%s, &%s)", n.goCopier(verb, t), context, field)
}
