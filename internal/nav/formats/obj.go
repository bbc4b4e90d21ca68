package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	maxStatementBytes = 1 << 20 // of one statement, with its continuation lines
	maxPreamble       = 1000    // unknown lines before the first vertex, past which the file is no OBJ
)

var errNotOBJ = fmt.Errorf("%w: text with no OBJ vertices or faces; %s", ErrUnsupported, formatsRead)

// objIgnored holds the statements of the OBJ specification that add no surface.
var objIgnored = strings.Fields(`vt vn vp vc g o s mg l p mtllib maplib usemap cstype deg bmat step curv curv2
	parm trim hole scrv sp end con bevel c_interp d_interp lod shadow_obj trace_obj ctech stech csh`)

// An objFile is a Wavefront OBJ file being read. Faces are resolved at the end, because they
// may name vertices that come later.
type objFile struct {
	vertices []graph.Vec
	indices  []int32 // from 0, face after face
	faces    []objFace
	material string

	sawPoint, sawComma bool // as the decimal mark
	skipped            int  // statements that may stand for a surface
	firstSkipped       lineError
	freeForm           int // the line of the first free-form surface
}

type objFace struct {
	corners, line int32
	material      string
}

func (r *reader) obj(text string) error {
	file := objFile{material: DefaultArea}
	if err := eachStatement(text, file.statement); err != nil {
		return err
	}
	switch {
	case len(file.vertices) == 0 && len(file.faces) == 0:
		return errNotOBJ
	case len(file.faces) == 0:
		return damaged("it has %d vertices but no faces, so it may be cut short", len(file.vertices))
	}
	if file.freeForm > 0 {
		if err := r.unreadable(&lineError{file.freeForm, fmt.Errorf("%w: a free-form surface; export it as polygons", ErrUnsupported)}); err != nil {
			return err
		}
	}
	if file.sawComma {
		r.warn("its numbers have decimal commas: 1,5 was read as 1.5")
	}
	if file.skipped > 0 {
		r.warn("skipped %d lines that are not polygons, first %v", file.skipped, &file.firstSkipped)
	}
	var corners []graph.Vec
	indices := file.indices
	for _, face := range file.faces {
		corners = corners[:0]
		for _, index := range indices[:face.corners] {
			if int(index) >= len(file.vertices) {
				return &lineError{int(face.line), damaged("no such vertex: %d of %d, so the file may be cut short", index+1, len(file.vertices))}
			}
			corners = append(corners, file.vertices[index])
		}
		indices = indices[face.corners:]
		if err := r.addFace(corners, face.material); err != nil {
			return &lineError{int(face.line), err}
		}
	}
	return nil
}

// eachStatement calls visit with the words of every statement and the line it starts on.
// Comments are dropped, and a line that ends in a backslash goes on in the next.
func eachStatement(text string, visit func(line int, words []string) error) error {
	var words []string
	number, start, size := 0, 1, 0
	flush := func() error {
		if len(words) > 0 {
			if err := visit(start, words); err != nil {
				return &lineError{start, err}
			}
		}
		words, start, size = words[:0], number+1, 0
		return nil
	}
	for line := range strings.Lines(text) {
		number++
		line, continued := strings.CutSuffix(strings.TrimSpace(cutComment(line)), `\`)
		if size += len(line); size > maxStatementBytes {
			return &lineError{start, tooMany("bytes in one line", maxStatementBytes)}
		}
		for word := range strings.FieldsSeq(line) {
			words = append(words, word)
		}
		// A Windows path may end in a backslash too, so only geometry is continued.
		if continued && (len(words) == 0 || words[0] != "mtllib") {
			continue
		}
		if err := flush(); err != nil {
			return err
		}
	}
	return flush()
}

// cutComment keeps the # in a material's name, such as 3ds Max's "Material #25".
func cutComment(line string) string {
	before, after, found := strings.Cut(line, "#")
	if found && strings.HasPrefix(strings.TrimSpace(before), "usemtl") && after != "" && after[0] >= '0' && after[0] <= '9' {
		return line
	}
	return before
}

func (f *objFile) statement(line int, words []string) error {
	switch keyword := strings.ToLower(words[0]); keyword {
	case "v":
		return f.vertex(words[1:])
	case "surf":
		f.freeForm = cmp.Or(f.freeForm, line)
	case "f", "fo":
		return f.face(line, words[1:])
	case "usemtl":
		f.material = strings.Join(words[1:], " ")
		if f.material == "" || f.material == "(null)" {
			f.material = DefaultArea
		}
	default:
		if slices.Contains(objIgnored, keyword) {
			return nil
		}
		// Skipping a vertex would silently shift every later index.
		if len(keyword) > 1 && strings.Contains("vf", keyword[:1]) && strings.Contains("0123456789-.,;", keyword[1:2]) {
			return fmt.Errorf("%w: %s runs the keyword into its values; separate them with spaces", ErrDamaged, textfile.Quote(words[0]))
		}
		if f.skipped++; f.skipped == 1 {
			f.firstSkipped = lineError{line, fmt.Errorf("%s", textfile.Quote(words[0]))}
		}
		if f.skipped > maxPreamble && len(f.vertices) == 0 {
			return errNotOBJ
		}
	}
	return nil
}

// vertex reads x, y and z. A weight or a colour may follow; neither moves the point.
func (f *objFile) vertex(words []string) error {
	if len(words) < 3 {
		return damaged("a vertex needs x, y and z with spaces between, but this one has %s", textfile.Quote(strings.Join(words, " ")))
	}
	if len(f.vertices) == MaxVertices {
		return tooMany("vertices", MaxVertices)
	}
	var xyz [3]float64
	for i := range xyz {
		word := words[i]
		f.sawPoint = f.sawPoint || strings.Contains(word, ".")
		f.sawComma = f.sawComma || strings.Contains(word, ",")
		if f.sawPoint && f.sawComma {
			return fmt.Errorf("%w: at %s, the file has both decimal points and decimal commas; write all numbers like 1234.5", ErrDamaged, textfile.Quote(word))
		}
		number := textfile.Number
		if f.sawComma {
			number = textfile.CommaNumber
		}
		var err error
		if xyz[i], err = number(word); err != nil {
			return fmt.Errorf("%w: %w", ErrDamaged, err)
		}
	}
	f.vertices = append(f.vertices, graph.Vec{X: xyz[0], Y: xyz[1], Z: xyz[2]})
	return nil
}

func (f *objFile) face(line int, words []string) error {
	if len(f.faces) == MaxTriangles || len(f.indices) > 3*MaxTriangles {
		return tooMany("triangles", MaxTriangles)
	}
	for _, word := range words {
		position, _, _ := strings.Cut(word, "/")
		index, err := strconv.ParseInt(position, 10, 32)
		switch {
		case err != nil:
			return damaged("%s is not a vertex number", textfile.Quote(word))
		case index == 0:
			return damaged("no such vertex: 0, as OBJ counts from 1")
		case index > 0:
			index--
		case -index > int64(len(f.vertices)):
			return damaged("no such vertex: %d, with only %d so far", index, len(f.vertices))
		default:
			index += int64(len(f.vertices))
		}
		f.indices = append(f.indices, int32(index))
	}
	f.faces = append(f.faces, objFace{corners: int32(len(words)), line: int32(line), material: f.material})
	return nil
}
