package sdkgen

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

var (
	// tsNames keep clear of JavaScript's own.
	tsNames = map[string]string{"Error": "Refusal", "Event": "WatchEvent", "Events": "WatchEvents"}
	// tsOwn are the structs that the SDK writes for itself.
	tsOwn = []string{"Frame"}
	// tsDefaulted are keys that Go always sends, and that a caller has no need to give.
	tsDefaulted = []string{"GateChange.Shut", "PatchChange.At"}
)

// A tsWriter writes the TypeScript SDK's types, and the tables by which it encodes them.
type tsWriter struct {
	*Model
	// given has the structs that callers fill in. In all others, every key has a value.
	given map[*Struct]bool
}

func typeScript(m *Model) []*File {
	w := tsWriter{Model: m, given: map[*Struct]bool{}}
	given := []string{"Agent", "Order", "Update"}
	for _, s := range m.Structs {
		if strings.HasSuffix(s.Name, "Query") || strings.HasSuffix(s.Name, "Request") {
			given = append(given, s.Name)
		}
	}
	for _, s := range m.Reach(given...) {
		w.give(s)
	}
	return []*File{w.messages(), w.wire(), w.codecs()}
}

func (w tsWriter) give(s *Struct) {
	w.given[s] = true
	for _, inner := range s.Embeds {
		w.give(inner)
	}
}

func tsFile(name string) *File {
	f := &File{Path: "sdk/typescript/src/generated/" + name}
	f.Line("// %s", Notice)
	return f
}

func tsName(name string) string { return cmp.Or(tsNames[name], Pascal(name)) }

func tsConst(name string) string { return strings.ToUpper(Snake(name)) }

func (w tsWriter) messages() *File {
	f := tsFile("messages.ts")
	for _, c := range w.Consts {
		f.Line("\n%sexport const %s = %s;", w.doc("", c.Doc, nil), tsConst(c.Name), c.Literal)
	}
	for _, a := range w.Aliases {
		doc, _, _ := strings.Cut(a.Doc, " In JSON")
		f.Line("\n%sexport type %s = %s;", w.doc("", doc, nil), tsName(a.Name), tsPlainType(a.Type, tsIsBig(a.Name, a.Type), "", true))
	}
	for _, e := range w.Enums {
		w.enum(f, e)
	}
	for _, s := range w.Structs {
		if s.Public && !slices.Contains(tsOwn, s.Name) {
			w.structure(f, s, "")
		}
	}
	return f
}

func (w tsWriter) wire() *File {
	f := tsFile("wire.ts")
	f.Line("\nimport type * as m from \"./messages.js\";")
	for _, s := range w.Structs {
		if !s.Public {
			w.structure(f, s, "m.")
		}
	}
	return f
}

func (w tsWriter) enum(f *File, e *Enum) {
	doc := e.Doc
	if i := strings.Index(doc, " A Code is an error"); i >= 0 {
		doc = doc[:i]
	}
	var texts []string
	for _, v := range e.Values {
		if texts = append(texts, strconv.Quote(v.Text)); v.Doc != "" {
			doc += fmt.Sprintf("\n- %s: %s", v.Name, strings.TrimPrefix(v.Doc, v.Name+" "))
		}
	}
	f.Line("\n%sexport type %s = %s;", w.doc("", doc, nil), tsName(e.Name), strings.Join(texts, " | "))
	if e.Kind == Uint8 {
		f.Line("\n/** Each %s, at the index that stands for it in a column. */", tsName(e.Name))
		f.Line("export const %sS: readonly %s[] = [%s];", tsConst(e.Name), tsName(e.Name), strings.Join(texts, ", "))
	}
}

// structure writes an interface. Public names take the prefix.
func (w tsWriter) structure(f *File, s *Struct, prefix string) {
	var parents []string
	for _, inner := range s.Embeds {
		parents = append(parents, tsStructName(inner, prefix))
	}
	extends := ""
	if len(parents) > 0 {
		extends = " extends " + strings.Join(parents, ", ")
	}
	f.Line("\n%sexport interface %s%s {", w.doc("", s.Doc, s), tsName(s.Name), extends)
	for _, field := range s.Fields {
		if field.Embedded != nil {
			continue
		}
		name, text := Camel(field.Name), tsType(field.Type, tsIsBig(field.Name, field.Type), prefix, w.given[s])
		if field.Name == "Seed" {
			text += " | number"
		}
		if w.mayLack(s, field) {
			name, text = name+"?", text+" | undefined"
		}
		f.Line("%s  %s: %s;", w.doc("  ", field.Doc, s), name, text)
	}
	f.Line("}")
}

// mayLack reports whether a key may be undefined.
func (w tsWriter) mayLack(s *Struct, f Field) bool {
	return tsHasNoZero(f) || w.given[s] && f.OmitEmpty || slices.Contains(tsDefaulted, s.Name+"."+f.Name)
}

// tsHasNoZero reports whether no value of a key's type stands for its being left out. An error's held counts
// as such a key, so that the errors which have nothing to do with it need not say so.
func tsHasNoZero(f Field) bool {
	if f.Name == "Held" && f.Type.Kind == Bool {
		return true
	}
	e := f.Type.Enum
	return f.Type.Kind == Optional || f.OmitEmpty && e != nil && !slices.ContainsFunc(e.Values, func(v Value) bool { return v.Text == "" })
}

// tsIsBig reports whether a key or alias may use all 64 bits. The rest are counters, which a number holds.
func tsIsBig(name string, t *Type) bool {
	t = t.Innermost()
	return t.Kind == Uint64 && (strings.HasSuffix(cmp.Or(t.Alias, name), "ID") || name == "Seed" || name == "Session")
}

func tsStructName(s *Struct, prefix string) string {
	if s.Public {
		return prefix + tsName(s.Name)
	}
	return tsName(s.Name)
}

func tsType(t *Type, big bool, prefix string, given bool) string {
	if t.Alias != "" {
		return prefix + tsName(t.Alias)
	}
	return tsPlainType(t, big, prefix, given)
}

func tsPlainType(t *Type, big bool, prefix string, given bool) string {
	elem := ""
	if t.Elem != nil {
		elem = tsType(t.Elem, big, prefix, given)
	}
	switch t.Kind {
	case Bool:
		return "boolean"
	case String:
		return "string"
	case Bytes:
		return "Uint8Array"
	case Array:
		return "readonly [" + strings.Join(slices.Repeat([]string{elem}, t.Len), ", ") + "]"
	case List:
		if !given {
			return elem + "[]"
		} else if elem == "number" {
			return "ArrayLike<number>"
		}
		return "ReadonlyArray<" + elem + ">"
	case Map:
		return "Readonly<Record<string, " + elem + ">>"
	case Optional:
		return elem
	case EnumRef:
		return prefix + tsName(t.Enum.Name)
	case StructRef:
		return tsStructName(t.Struct, prefix)
	}
	if big {
		return "bigint"
	}
	return "number"
}

func (w tsWriter) codecs() *File {
	f := tsFile("codecs.ts")
	f.Line("\nimport * as c from \"../codec.js\";\nimport type * as m from \"./messages.js\";\nimport type * as wire from \"./wire.js\";")
	for _, s := range w.Structs {
		if !s.Wire {
			continue
		}
		module := "wire"
		if s.Public {
			module = "m"
		}
		f.Line("\nexport const %s = c.struct<%s.%[1]s>([", tsName(s.Name), module)
		for _, field := range s.Fields {
			if field.Key == "" {
				continue
			}
			presence := "defaulted"
			if tsHasNoZero(field) {
				presence = "optional"
			} else if w.given[s] && !w.mayLack(s, field) {
				presence = "required"
			}
			f.Line("  [%q, %q, %s, %q],", Camel(field.Name), field.Key, tsCodec(field.Type, tsIsBig(field.Name, field.Type)), presence)
		}
		f.Line("]);")
	}
	return f
}

func tsCodec(t *Type, big bool) string {
	switch t.Kind {
	case Bool:
		return "c.boolean"
	case String, EnumRef:
		return "c.string"
	case Bytes:
		return "c.bytes"
	case Array:
		return fmt.Sprintf("c.array(%s, %d)", tsCodec(t.Elem, big), t.Len)
	case List:
		return "c.list(" + tsCodec(t.Elem, big) + ")"
	case Map:
		return "c.record(" + tsCodec(t.Elem, big) + ")"
	case Optional:
		return tsCodec(t.Elem, big)
	case StructRef:
		return tsName(t.Struct.Name)
	case Float32, Float64:
		return "c.number"
	}
	if big {
		return "c.uint64"
	}
	return "c.integer"
}

// doc returns a comment about s, or about no struct if that is nil, in TypeScript's names.
func (w tsWriter) doc(indent, text string, s *Struct) string {
	if text == "" {
		return ""
	}
	text = strings.NewReplacer("Nil means", "Undefined means", " nil", " undefined").Replace(text)
	text = Reword(text, func(word string) string {
		if s != nil && word != s.Name && slices.ContainsFunc(s.Fields, func(f Field) bool { return f.Name == word }) {
			return "`" + Camel(word) + "`"
		}
		if slices.ContainsFunc(w.Consts, func(c Const) bool { return c.Name == word }) {
			return tsConst(word)
		}
		for _, e := range w.Enums {
			if i := slices.IndexFunc(e.Values, func(v Value) bool { return v.Name == word }); i >= 0 {
				return strconv.Quote(e.Values[i].Text)
			}
		}
		if strings.HasSuffix(word, "ID") && word != "ID" || tsNames[word] != "" && s != nil && word == s.Name {
			return tsName(word)
		}
		return word
	})
	if !strings.Contains(text, "\n") {
		return indent + "/** " + text + " */\n"
	}
	text = strings.ReplaceAll("\n"+text, "\n", "\n"+indent+" * ")
	return indent + "/**" + strings.ReplaceAll(text, " \n", "\n") + "\n" + indent + " */\n"
}
