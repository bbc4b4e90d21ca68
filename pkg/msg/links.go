package msg

import (
	"cmp"
	"slices"
)

// LinksPerPage is the most links in one LinksAnswer.
const LinksPerPage = 512

// A Link is one of a world's links. Its ends name it.
type Link struct {
	// From and To are on the mesh.
	From Point `msgpack:"from" json:"from"`
	To   Point `msgpack:"to" json:"to"`
	// Kind is that of the way from From to To.
	Kind   string  `msgpack:"kind" json:"kind"`
	TwoWay bool    `msgpack:"two_way,omitempty" json:"two_way"`
	Cost   float64 `msgpack:"cost" json:"cost"`
	// ID is the link's place in the level file's list, or NoLinkID.
	ID int `msgpack:"id" json:"id"`
}

// NoLinkID is the ID of every link that is not in the level file: a patch's, or one generated since.
const NoLinkID = -1

// Compare gives the order in which links are listed.
func (l Link) Compare(other Link) int {
	if order := cmp.Or(slices.Compare(l.From[:], other.From[:]), slices.Compare(l.To[:], other.To[:])); order != 0 || l == other {
		return order
	}
	oneWayFirst := -1
	if l.TwoWay {
		oneWayFirst = 1
	}
	return cmp.Or(cmp.Compare(l.ID, other.ID), cmp.Compare(l.Kind, other.Kind), cmp.Compare(l.Cost, other.Cost), oneWayFirst)
}

// A LinksQuery asks how the world's links differ from its level file's.
type LinksQuery struct {
	Fresh
	// Min and Max, if given, keep to the links that have an end in that box.
	Min *Point `msgpack:"min,omitempty" json:"min,omitempty"`
	Max *Point `msgpack:"max,omitempty" json:"max,omitempty"`
	// Route counts the links that need a gate which that route passes.
	Route string `msgpack:"route,omitempty" json:"route,omitempty"`
	// All compares with no links at all, so that Came has every link and Went has none.
	All bool `msgpack:"all,omitempty" json:"all,omitempty"`
	// Version is that of an earlier answer to the same query. If it still holds, no links are sent.
	Version string `msgpack:"version,omitempty" json:"version,omitempty"`
	// After is nil for the first page, and then the previous answer's Next.
	After *Link `msgpack:"after,omitempty" json:"after,omitempty"`
}

// A LinksAnswer is one page of the answer to a LinksQuery.
type LinksAnswer struct {
	Stamp
	// LevelHash names the level file.
	LevelHash string `msgpack:"level_hash" json:"level_hash"`
	// Version identifies the level file and the links of all the pages, whichever process answers.
	Version string `msgpack:"version" json:"version"`
	// Unchanged says that Version is the query's, and that the links are left out.
	Unchanged bool `msgpack:"unchanged,omitempty" json:"unchanged,omitempty"`
	// Came has the links that the world has and the file has not. Went has the reverse.
	Came []Link `msgpack:"came" json:"came"`
	Went []Link `msgpack:"went" json:"went"`
	// Next is the After of the next page, or nil after the last.
	Next *Link `msgpack:"next,omitempty" json:"next,omitempty"`
}
