package graph

import (
	"fmt"
	"strings"
)

// A LinkID indexes [Level.Links].
type LinkID uint32

// A LinkKind says how a link is crossed.
type LinkKind uint8

// The kinds of link.
const (
	Drop LinkKind = iota
	Climb
	Leap
	Custom
)

var linkKindNames = [...]string{Drop: "drop", Climb: "climb", Leap: "leap", Custom: "custom"}

// String returns the kind's name in lower case.
func (k LinkKind) String() string {
	if k > Custom {
		return fmt.Sprintf("kind %d", uint8(k))
	}
	return linkKindNames[k]
}

// ParseLinkKind returns the kind with the given name, in any letter case.
func ParseLinkKind(name string) (LinkKind, error) {
	for k, known := range linkKindNames {
		if strings.EqualFold(name, known) {
			return LinkKind(k), nil
		}
	}
	return 0, fmt.Errorf("no link kind is called %q; the kinds are drop, climb, leap and custom", name)
}

// LinkKinds is a set in which kind k is the bit 1<<k.
type LinkKinds uint8

// AllLinks holds every kind.
const AllLinks LinkKinds = 1<<Drop | 1<<Climb | 1<<Leap | 1<<Custom

// Has reports whether k is in the set.
func (s LinkKinds) Has(k LinkKind) bool { return s&(1<<k) != 0 }

// A Link is a way from one place on the mesh to another that does not follow the mesh.
type Link struct {
	From, To Vec
	Kind     LinkKind
	TwoWay   bool
	// Cost is the whole cost of crossing. Given as 0, it becomes the link's length,
	// or twice that for a generated link.
	Cost float64
	// Generated marks a link that was placed automatically, and is replaced when links are redone.
	Generated bool
}

// An Arc is one direction of a link, with its ends on the mesh.
type Arc struct {
	Link     LinkID
	Kind     LinkKind // a two-way ledge is a Drop going down and a Climb going up
	From, To Spot
	Cost     float64
}

// Links returns the level's links, with their ends where they were given.
func (l *Level) Links() []Link { return l.links }

// Arcs returns every direction of every link, in order of starting cell and then of link.
func (l *Level) Arcs() []Arc { return l.arcs }

// ArcsFrom returns the run of [Level.Arcs] that start in a cell.
func (l *Level) ArcsFrom(c CellID) []Arc {
	if l.arcStart == nil {
		return nil
	}
	return l.arcs[l.arcStart[c]:l.arcStart[c+1]]
}
