package formats

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A wordScanner reads words that are separated by white space. After the first fault it keeps
// that error and returns zeros.
type wordScanner struct {
	rest string
	line int
	err  error
}

func (s *wordScanner) note(err error) {
	if s.err == nil && err != nil {
		s.err = &lineError{s.line, err}
	}
}

func (s *wordScanner) word(what string) string {
	const space = " \t\n\v\f"
	start := strings.TrimLeft(s.rest, space)
	if start == "" {
		s.note(damaged("it is cut short where %s should be", what))
	}
	if s.err != nil {
		return ""
	}
	s.line += strings.Count(s.rest[:len(s.rest)-len(start)], "\n")
	end := strings.IndexAny(start, space)
	if end < 0 {
		end = len(start)
	}
	s.rest = start[end:]
	return start[:end]
}

func (s *wordScanner) whole(what string, low, high int) int {
	word := s.word(what)
	value, err := strconv.Atoi(word)
	if err != nil || value < low || value > high {
		s.note(damaged("%s is %s and must be a whole number from %d to %d", what, textfile.Quote(word), low, high))
		return 0
	}
	return value
}

func (s *wordScanner) number(what string) float64 {
	value, err := textfile.Number(s.word(what))
	if err != nil {
		s.note(fmt.Errorf("%w: %s: %w", ErrDamaged, what, err))
	}
	return value
}

// polyanya reads a 2D mesh of version 2 or 3, in which (x, y) becomes (x, 0, y).
func (r *reader) polyanya(text string) error {
	s := &wordScanner{rest: text, line: 1}
	s.word("the word mesh")
	version := s.whole("the version", 0, 1000)
	if s.err == nil && version != 2 && version != 3 {
		return fmt.Errorf("%w: a Polyanya mesh of version %d; convert it to version 2 or 3", ErrUnsupported, version)
	}
	vertexCount := s.whole("the vertex count", 0, MaxVertices)
	faceCount := s.whole("the face count", 0, MaxPolygons)
	skipNeighbours := func(count int) {
		for range count {
			s.whole("a neighbour", -faceCount-1, faceCount)
		}
	}
	var vertices []graph.Vec
	for len(vertices) < vertexCount && s.err == nil {
		x, y := s.number("a vertex's x"), s.number("a vertex's y")
		vertex := graph.Vec{X: x, Z: y}
		if r.options.Up == "z" { // the file has no heights, so it lies flat either way
			vertex = graph.Vec{X: x, Y: y}
		}
		vertices = append(vertices, vertex)
		if version == 2 {
			skipNeighbours(s.whole("a vertex's neighbour count", 0, MaxFaceCorners))
		}
	}
	first := version - 2 // version 3 counts from 1
	var corners []graph.Vec
	for range faceCount {
		walkable := version == 2 || s.whole("a face's walkable flag", 0, 1) == 1
		corners = corners[:0]
		for range s.whole("a face's corner count", 3, MaxFaceCorners) {
			if index := s.whole("a face's vertex", first, vertexCount-1+first); s.err == nil {
				corners = append(corners, vertices[index-first])
			}
		}
		skipNeighbours(len(corners))
		if s.err != nil {
			break
		}
		if walkable {
			s.note(r.addFace(corners, DefaultArea))
		}
	}
	if s.err == nil && strings.TrimSpace(s.rest) != "" {
		r.warn("ignored the text after its %d faces, which end at line %d", faceCount, s.line)
	}
	return s.err
}
