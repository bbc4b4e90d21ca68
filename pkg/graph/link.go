package graph

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/base/csr"
)

// A LinkID indexes [Level.Links].
type LinkID uint32

// NoLink stands for a link that is not in the level file: a patch's, or one generated since.
const NoLink LinkID = math.MaxUint32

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
	// Layers are those that the link is on. With none, it is on all.
	Layers Layers
}

// An Arc is one direction of a link, with its ends on the mesh.
type Arc struct {
	Link     LinkID
	Kind     LinkKind // a two-way ledge is a Drop going down and a Climb going up
	Back     bool     // it runs from the link's end to its start
	Layers   Layers
	From, To Spot
	Cost     float64
	Closed   Keys // as [Level.Closed] says of a cell
}

// Links returns the links of the level file, with their ends where they were given.
func (l *Level) Links() []Link { return l.links }

// Arcs returns every open direction of every link, in order of starting cell and then of link.
// On a changed level, the first call reads the whole level.
func (l *Level) Arcs() []Arc {
	if l.base != nil {
		return l.lazy.whole().arcs
	}
	return l.arcs.Items
}

// ArcsFrom returns the open arcs that start in a cell.
func (l *Level) ArcsFrom(c CellID) []Arc {
	if v := l.cells.at(uint32(c)); v != nil {
		return v.more.arcs
	}
	if l.arcs.Start == nil {
		return nil
	}
	return l.arcs.Of(int32(c))
}

// KeyedArcsFrom returns the arcs that start in a cell and are open only to those who hold a key.
func (l *Level) KeyedArcsFrom(c CellID) []Arc {
	if v := l.cells.at(uint32(c)); v != nil {
		return v.more.keyed
	}
	return nil
}

// AppendArcsOver appends the arcs that are open, or that the keys open, and whose straight lines
// meet a box. Their order does not depend on the level's history.
func (l *Level) AppendArcsOver(dst []Arc, b Box, keys Keys) []Arc {
	first, reach := len(dst), l.DefaultReach()
	given := b.Grown(2*reach.Side, 2*reach.Vertical) // an arc's ends are not where its link's were given
	l.eachLink(given, func(link *liveLink) bool {
		if !given.Meets(link.From, link.To) {
			return true
		}
		for _, arc := range l.arcsOf(link) {
			if keys.open(arc.Closed) && b.Meets(arc.From.Pos, arc.To.Pos) {
				dst = append(dst, arc)
			}
		}
		return true
	})
	slices.SortFunc(dst[first:], compareArcs)
	return dst
}

// WithLinks returns a level that has the given links in place of l's, and no attachments, since
// those may describe the old links. Each end must be within the default reach of the mesh.
func (l *Level) WithLinks(links []Link) (*Level, error) {
	next := l.clone()
	next.attachments = nil
	if err := next.setLinks(slices.Clone(links)); err != nil {
		return nil, err
	}
	return next, nil
}

// setLinks keeps links, fills in their costs, and derives the arcs.
func (l *Level) setLinks(links []Link) error {
	var arcs []Arc
	for i := range links {
		link := &links[i]
		from, to, err := l.linkEnds(*link)
		if err := cmp.Or(checkLink(*link), err); err != nil {
			return fmt.Errorf("link %d: %w", i+1, err)
		}
		link.fillCost()
		arcs = link.appendArcs(arcs, LinkID(i), from, to)
	}
	l.links, l.arcs = links, csr.Lists[Arc]{}
	if len(arcs) > 0 {
		l.arcs = csr.Group(l.NumCells(), func(add func(int32, Arc)) {
			for _, arc := range arcs {
				add(int32(arc.From.Cell), arc)
			}
		})
	}
	return nil
}

func (link *Link) fillCost() {
	if link.Cost == 0 {
		link.Cost = link.From.Dist(link.To)
		if link.Generated {
			link.Cost *= 2
		}
	}
}

func (link *Link) appendArcs(dst []Arc, id LinkID, from, to Spot) []Arc {
	dst = append(dst, link.arc(id, from, to))
	if link.TwoWay {
		dst = append(dst, link.arc(id, to, from))
		dst[len(dst)-1].Back = true
	}
	return dst
}

func (link *Link) arc(id LinkID, from, to Spot) Arc {
	kind := link.Kind
	if link.TwoWay && (kind == Drop || kind == Climb) {
		kind = Drop
		if to.Pos.Y > from.Pos.Y {
			kind = Climb
		}
	}
	return Arc{Link: id, Kind: kind, Layers: link.Layers, From: from, To: to, Cost: link.Cost}
}

func checkLink(link Link) error {
	switch {
	case outOfRange(link.From) || outOfRange(link.To):
		return errors.New("an end has a coordinate that is not a number or is out of range")
	case link.Kind > Custom:
		return fmt.Errorf("%v is not a kind of link", link.Kind)
	case !(link.Cost >= 0 && link.Cost <= 1e12):
		return fmt.Errorf("its cost is %g; use 0 to 1e12", link.Cost)
	}
	return nil
}

func (l *Level) linkEnds(link Link) (from, to Spot, err error) {
	const offMesh = "its %s, %v, is off the mesh; move it to within 2 m sideways and 4 m up or down of the navmesh"
	from, startIsOn := l.Snap(link.From, l.DefaultReach())
	to, endIsOn := l.Snap(link.To, l.DefaultReach())
	if !startIsOn {
		err = fmt.Errorf(offMesh, "start", l.up.Out(link.From))
	} else if !endIsOn {
		err = fmt.Errorf(offMesh, "end", l.up.Out(link.To))
	}
	return from, to, err
}

// AnyLinkNear reports whether a link may have an end within radius of p.
func (l *Level) AnyLinkNear(p Vec, radius float64) bool {
	reach := l.DefaultReach() // an end is snapped to the mesh
	return !l.eachLink(Box{Min: p, Max: p}.Grown(radius+reach.Side, radius+reach.Vertical), func(*liveLink) bool { return false })
}
