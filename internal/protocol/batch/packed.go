package batch

import (
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Packed is a batch that is packed piece by piece, and cut into updates later. It is for a caller whose rows
// are not yet msg.Agents: it can convert as many as stay in the cache, and never hold them all. The zero value is empty.
type Packed struct {
	packer  Packer
	runs    []msg.Update // of any length, each with one layout, and with both columns of names
	rows    int
	badTTLs map[int]time.Duration // by row
}

// columnsOf returns those that hold no names.
func columnsOf(u *msg.Update) [5]*[]byte {
	return [...]*[]byte{&u.IDs, &u.Pos, &u.Strength, &u.Facing, &u.TTL}
}

// widthsOf returns the bytes of one row in each of those.
func widthsOf(u *msg.Update) (widths [5]int) {
	for i, column := range columnsOf(u) {
		widths[i] = len(*column) / u.Len()
	}
	return widths
}

// Reset empties the batch, and keeps its memory.
func (p *Packed) Reset() { p.runs, p.rows, p.badTTLs = p.runs[:0], 0, nil }

// Len returns the number of rows.
func (p *Packed) Len() int { return p.rows }

// Add packs more rows, and does not keep them.
func (p *Packed) Add(agents []msg.Agent) {
	for len(agents) > 0 {
		piece, n := p.packer.Pack(agents, 0)
		run := p.runFor(&piece)
		for i, column := range columnsOf(run) {
			*column = append(*column, *columnsOf(&piece)[i]...)
		}
		appendNames(&run.Factions, &run.Faction, piece.Factions, piece.Faction, n)
		appendNames(&run.Profiles, &run.Profile, piece.Profiles, piece.Profile, n)
		for i := 0; i < n && len(piece.TTL) > 0; i++ {
			if badTTL(agents[i].TTL) {
				if p.badTTLs == nil {
					p.badTTLs = map[int]time.Duration{}
				}
				p.badTTLs[p.rows+i] = agents[i].TTL
			}
		}
		agents, p.rows = agents[n:], p.rows+n
	}
}

// runFor returns the last run if a piece can join it, or else an empty one.
func (p *Packed) runFor(piece *msg.Update) *msg.Update {
	if n := len(p.runs); n > 0 {
		last := &p.runs[n-1]
		if widthsOf(last) == widthsOf(piece) && max(len(last.Factions)+len(piece.Factions), len(last.Profiles)+len(piece.Profiles)) <= maxNames {
			return last
		}
	}
	p.runs = slices.Grow(p.runs, 1)[:len(p.runs)+1]
	run := &p.runs[len(p.runs)-1]
	for _, column := range columnsOf(run) {
		*column = (*column)[:0]
	}
	run.Factions, run.Faction, run.Profiles, run.Profile = nil, run.Faction[:0], nil, run.Profile[:0]
	return run
}

// appendNames adds n rows to a column of names, whose numbers may differ from theirs.
func appendNames(names *[]string, column *[]byte, theirs []string, indexes []byte, n int) {
	var numbers [maxNames]byte
	for i, name := range theirs {
		number := slices.Index(*names, name)
		if number < 0 {
			number, *names = len(*names), append(*names, name)
		}
		numbers[i] = byte(number)
	}
	*column = slices.Grow(*column, n)[:len(*column)+n]
	added := (*column)[len(*column)-n:]
	for i := range added {
		if added[i] = numbers[0]; indexes != nil {
			added[i] = numbers[indexes[i]]
		}
	}
}

// Cut is Pack for the rows from first on. The Update is good until Reset.
func (p *Packed) Cut(first, maxBytes int) (u msg.Update, n int) {
	runs := p.runs
	for ; first >= runs[0].Len(); runs = runs[1:] {
		first -= runs[0].Len()
	}
	u = runs[0]
	widths, rowBytes, room := widthsOf(&u), 2, maxBytes-envelopeBytes
	for _, width := range widths {
		rowBytes += width
	}
	for _, name := range slices.Concat(u.Factions, u.Profiles) {
		room -= len(name) + 2
	}
	n = min(u.Len()-first, msg.MaxUpdateRows, max(1, room/rowBytes))
	for i, column := range columnsOf(&u) {
		*column = slices.Clip((*column)[first*widths[i] : (first+n)*widths[i]])
	}
	u.V, u.Faction, u.Profile = msg.Version, u.Faction[first:first+n], u.Profile[first:first+n]
	if len(u.Factions) == 1 {
		u.Faction = nil
	}
	if len(u.Profiles) == 1 {
		u.Profile = nil
	}
	return u, n
}

// Reword is as the function Reword.
func (p *Packed) Reword(ack *msg.Ack) {
	for i := range ack.Errors {
		rewordTTL(&ack.Errors[i], p.badTTLs[ack.Errors[i].Row])
	}
}
