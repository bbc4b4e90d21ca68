package sdkgen

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A loader turns the checked source of pkg/msg into a Model.
type loader struct {
	Model
	files   *token.FileSet
	docs    map[token.Pos]string // by the place of the name that each is about
	lists   map[string][]string  // variables such as moverStateNames
	structs map[string]*Struct
	enums   map[string]*Enum
	err     error
}

// Load reads the package in dir. Any more files, of packages that import it, are read as if they were part of it.
func Load(dir string, more ...string) (*Model, error) {
	l := &loader{
		files: token.NewFileSet(),
		docs:  map[token.Pos]string{}, lists: map[string][]string{}, structs: map[string]*Struct{}, enums: map[string]*Enum{},
	}
	declared, err := l.read(dir, more)
	if err != nil {
		return nil, err
	}
	for _, object := range declared {
		if c, ok := object.(*types.Const); ok {
			l.constant(c)
		}
	}
	for _, e := range l.Enums {
		shorten(e.Values)
	}
	for _, object := range declared {
		if named, ok := object.Type().(*types.Named); ok && named.Obj() == object {
			l.declaration(named)
		}
	}
	return &l.Model, l.err
}

// read returns what the package exports, in the order of its source.
func (l *loader) read(dir string, more []string) ([]types.Object, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	var files []*ast.File
	for _, path := range append(paths, more...) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(l.files, path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		if slices.Contains(more, path) {
			adopt(file)
		}
		ast.Inspect(file, l.note)
		files = append(files, file)
	}
	// Messages hold nothing imported but a time.Duration, so imports are left unresolved, and their errors unheard.
	config := types.Config{IgnoreFuncBodies: true, Error: func(error) {}}
	pkg, _ := config.Check("msg", l.files, files, nil)
	var declared []types.Object
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			declared = append(declared, pkg.Scope().Lookup(name))
		}
	}
	if len(declared) == 0 {
		return nil, fmt.Errorf("%s declares no messages", dir)
	}
	slices.SortFunc(declared, func(a, b types.Object) int { return cmp.Compare(a.Pos(), b.Pos()) })
	return declared, nil
}

// adopt moves a file into package msg: msg.Point becomes Point.
func adopt(file *ast.File) {
	file.Name.Name = "msg"
	unqualify := func(e *ast.Expr) {
		if qualified, ok := (*e).(*ast.SelectorExpr); ok {
			*e = qualified.Sel
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Field:
			unqualify(&node.Type)
		case *ast.StarExpr:
			unqualify(&node.X)
		case *ast.ArrayType:
			unqualify(&node.Elt)
		}
		return true
	})
}

// note keeps what the type checker drops: comments, and the values of lists of names.
func (l *loader) note(node ast.Node) bool {
	document := func(names []*ast.Ident, comments ...*ast.CommentGroup) {
		for _, name := range names {
			for _, comment := range comments {
				l.docs[name.Pos()] = strings.TrimSpace(l.docs[name.Pos()] + "\n" + comment.Text())
			}
		}
	}
	switch node := node.(type) {
	case *ast.Field:
		document(node.Names, node.Doc, node.Comment)
	case *ast.GenDecl:
		own := node.Doc
		if node.Lparen.IsValid() {
			own = nil
		}
		for _, spec := range node.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				document([]*ast.Ident{spec.Name}, own, spec.Doc, spec.Comment)
			case *ast.ValueSpec:
				document(spec.Names, own, spec.Doc, spec.Comment)
				l.noteList(spec)
			}
		}
	}
	return true
}

func (l *loader) noteList(spec *ast.ValueSpec) {
	if len(spec.Values) != 1 {
		return
	}
	if list, ok := spec.Values[0].(*ast.CompositeLit); ok {
		for _, element := range list.Elts {
			if literal, ok := element.(*ast.BasicLit); ok {
				text, _ := strconv.Unquote(literal.Value)
				l.lists[spec.Names[0].Name] = append(l.lists[spec.Names[0].Name], text)
			}
		}
	}
}

func (l *loader) fail(at token.Pos, format string, args ...any) {
	if l.err == nil {
		l.err = fmt.Errorf("%s: %s", l.files.Position(at), fmt.Sprintf(format, args...))
	}
}

func (l *loader) constant(c *types.Const) {
	named, ok := c.Type().(*types.Named)
	if !ok {
		number := Const{Name: c.Name(), Doc: l.docs[c.Pos()]}
		if whole := constant.ToInt(c.Val()); whole.Kind() == constant.Int {
			number.Literal, number.Whole = whole.ExactString(), true
		} else if c.Val().Kind() == constant.Float {
			f, _ := constant.Float64Val(c.Val())
			number.Literal = strconv.FormatFloat(f, 'f', -1, 64)
		} else {
			l.fail(c.Pos(), "%s is neither a number nor of a named type", c.Name())
		}
		l.Consts = append(l.Consts, number)
		return
	}
	name := named.Obj().Name()
	e := l.enums[name]
	if e == nil {
		e = &Enum{Name: name, Doc: l.docs[named.Obj().Pos()], Kind: l.typeOf(named.Underlying(), c.Pos()).Kind}
		l.enums[name], l.Enums = e, append(l.Enums, e)
	}
	value := Value{Name: c.Name(), Doc: l.docs[c.Pos()]}
	if e.Kind == String {
		value.Text = constant.StringVal(c.Val())
	} else if n, _ := constant.Int64Val(c.Val()); e.Kind == Uint8 && int(n) < len(l.lists[lowerFirst(name)+"Names"]) {
		value.Number, value.Text = int(n), l.lists[lowerFirst(name)+"Names"][n]
	} else {
		l.fail(c.Pos(), "%s must be a string, or a uint8 with a name in %sNames", c.Name(), lowerFirst(name))
	}
	e.Values = append(e.Values, value)
}

// shorten takes the first word off each name, which in pkg/msg says what enum it is of.
func shorten(values []Value) {
	for i := range values {
		values[i].Short = strings.TrimPrefix(values[i].Name, Words(values[i].Name)[0])
	}
}

func (l *loader) declaration(named *types.Named) {
	object := named.Obj()
	switch underlying := named.Underlying().(type) {
	case *types.Interface:
	case *types.Struct:
		if named.TypeParams() == nil {
			l.structOf(object.Name(), object, underlying)
			return
		}
		for _, argument := range unionOf(named.TypeParams().At(0)) {
			instance, err := types.Instantiate(nil, named, []types.Type{argument}, false)
			if err != nil {
				l.fail(object.Pos(), "%v", err)
				return
			}
			l.structOf(argument.Obj().Name()+object.Name(), object, instance.Underlying().(*types.Struct))
		}
	default:
		// A string with no constants, as Subjects is, is no part of a message.
		if t := l.typeOf(underlying, object.Pos()); l.enums[object.Name()] == nil && t.Kind != String {
			l.Aliases = append(l.Aliases, &Alias{Name: object.Name(), Doc: l.docs[object.Pos()], Type: t})
		}
	}
}

// unionOf returns the types that a parameter may be, or none if it may be any.
func unionOf(parameter *types.TypeParam) (members []*types.Named) {
	for embedded := range parameter.Constraint().Underlying().(*types.Interface).EmbeddedTypes() {
		if union, ok := embedded.(*types.Union); ok {
			for term := range union.Terms() {
				members = append(members, term.Type().(*types.Named))
			}
		}
	}
	return members
}

func (l *loader) structOf(name string, object types.Object, fields *types.Struct) *Struct {
	if s := l.structs[name]; s != nil {
		return s
	}
	s := &Struct{Name: name, Doc: l.docs[object.Pos()], Public: true, Wire: true}
	l.structs[name] = s
	for i := range fields.NumFields() {
		v, tag := fields.Field(i), reflect.StructTag(fields.Tag(i))
		if !v.Exported() {
			continue
		}
		if v.Embedded() {
			inner := l.typeOf(v.Type(), v.Pos()).Struct
			s.Embeds, s.Public, s.Wire = append(s.Embeds, inner), s.Public && inner.Public, s.Wire && inner.Wire
			for _, f := range inner.Fields {
				f.Embedded = inner
				s.Fields = append(s.Fields, f)
			}
			continue
		}
		s.Public, s.Wire = s.Public && tag.Get("json") != "", s.Wire && tag.Get("msgpack") != ""
		s.Fields = append(s.Fields, l.field(v, tag))
	}
	l.Structs = append(l.Structs, s)
	return s
}

func (l *loader) field(v *types.Var, tag reflect.StructTag) Field {
	f := Field{Name: v.Name(), Doc: l.docs[v.Pos()]}
	key, keyOptions, _ := strings.Cut(tag.Get("msgpack"), ",")
	json, jsonOptions, _ := strings.Cut(tag.Get("json"), ",")
	f.Key, f.JSON = strings.TrimPrefix(key, "-"), strings.TrimPrefix(json, "-")
	f.OmitEmpty = strings.Contains(keyOptions, "omit") || key == "" && strings.Contains(jsonOptions, "omit")
	if f.Name == "TTL" && key == "-" {
		f.Name, f.JSON, f.OmitEmpty, f.Type = "TTLMS", "ttl_ms", true, &Type{Kind: Int64}
		f.Doc = strings.Replace(f.Doc, "TTL removes the agent that long", "TTLMS removes the agent that many milliseconds", 1)
	} else {
		f.Type = l.typeOf(v.Type(), v.Pos())
	}
	return f
}

var basicKinds = map[types.BasicKind]Kind{
	types.Bool: Bool, types.Int: Int, types.Int64: Int64, types.Uint8: Uint8, types.Uint32: Uint32, types.Uint64: Uint64,
	types.Float32: Float32, types.Float64: Float64, types.String: String,
}

func (l *loader) typeOf(t types.Type, at token.Pos) *Type {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		if kind, ok := basicKinds[t.Kind()]; ok {
			return &Type{Kind: kind}
		}
	case *types.Pointer:
		return &Type{Kind: Optional, Elem: l.typeOf(t.Elem(), at)}
	case *types.Array:
		return &Type{Kind: Array, Len: int(t.Len()), Elem: l.typeOf(t.Elem(), at)}
	case *types.Slice:
		elem := l.typeOf(t.Elem(), at)
		if elem.Kind == Uint8 {
			return &Type{Kind: Bytes}
		}
		return &Type{Kind: List, Elem: elem}
	case *types.Map:
		if l.typeOf(t.Key(), at).Kind == String {
			return &Type{Kind: Map, Elem: l.typeOf(t.Elem(), at)}
		}
	case *types.Named:
		name := t.Obj().Name()
		if fields, ok := t.Underlying().(*types.Struct); ok {
			return &Type{Kind: StructRef, Struct: l.structOf(name, t.Obj(), fields)}
		}
		if e := l.enums[name]; e != nil {
			return &Type{Kind: EnumRef, Enum: e}
		}
		plain := l.typeOf(t.Underlying(), at)
		plain.Alias = name
		return plain
	}
	l.fail(at, "the SDKs have no type for %s", t)
	return &Type{Kind: StructRef, Struct: &Struct{}}
}
