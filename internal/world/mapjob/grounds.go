package mapjob

import (
	"errors"
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// keptGrounds is how many changed grounds a worker keeps of one base, for a world and its instances. They share nearly all their memory.
const keptGrounds = 64

var errNoGround = errors.New("it does not have the job's ground")

// Grounds are the changed versions of one base level that a worker has lately been asked about. They
// are not safe for concurrent use.
type Grounds struct {
	base   *graph.Level
	recent []*graph.Level // the last that was used comes first

	// partial is the leading parts of an edit between two grounds.
	from, to uint64
	partial  []byte
}

// NewGrounds returns the grounds of a worker that has just the base.
func NewGrounds(base *graph.Level) *Grounds { return &Grounds{base: base} }

// Base returns the level that they are versions of.
func (g *Grounds) Base() *graph.Level { return g.base }

// Take returns a job's ground, which it makes if the job ends an edit that it has all of. Give it every
// job in the order of arrival. For one with no keys it returns nil and no error, unless the edit is bad.
func (g *Grounds) Take(job *Job) (*graph.Level, error) {
	if job.Kernel != influence.Version {
		return nil, errKernel(job)
	}
	level := g.find(job.Ground)
	if level == nil && job.Edit != nil {
		var err error
		if level, err = g.absorb(job.Ground, job.Edit); err != nil {
			return nil, err
		}
	}
	switch {
	case job.Len() == 0:
		return nil, nil
	case level == nil:
		return nil, errNoGround
	}
	return level, nil
}

func (g *Grounds) find(hash uint64) *graph.Level {
	if hash == 0 {
		return g.base
	}
	i := slices.IndexFunc(g.recent, func(l *graph.Level) bool { return l.GroundHash() == hash })
	if i < 0 {
		return nil
	}
	level := g.recent[i]
	copy(g.recent[1:], g.recent[:i])
	g.recent[0] = level
	return level
}

// absorb takes a part of an edit, and returns the ground that this makes if it is the last. It
// ignores a part that is repeated or out of order.
func (g *Grounds) absorb(to uint64, part *EditPart) (*graph.Level, error) {
	if part.Size > maxEditBytes || part.Offset < 0 || part.Offset > part.Size || len(part.Data) > part.Size-part.Offset {
		return nil, errRagged
	}
	from := g.find(part.From)
	if from == nil {
		return nil, nil
	}
	data := part.Data
	if len(data) < part.Size {
		if part.Offset == 0 && (g.from != part.From || g.to != to) {
			g.from, g.to, g.partial = part.From, to, nil
		}
		if g.from != part.From || g.to != to || part.Offset != len(g.partial) {
			return nil, nil
		}
		if g.partial = append(g.partial, data...); len(g.partial) < part.Size {
			return nil, nil
		}
		data, g.partial = g.partial, nil
	}
	edit, err := decodeEdit(data, from)
	if err != nil {
		return nil, err
	}
	level, err := links.Apply(from, edit)
	if err != nil {
		return nil, err
	}
	if level.GroundHash() != to {
		return nil, errors.New("the edit does not make the job's ground; run the same release everywhere")
	}
	g.recent = slices.Insert(g.recent[:min(len(g.recent), keptGrounds-1)], 0, level)
	return level, nil
}
