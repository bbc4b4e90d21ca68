package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Why a commit is refused.
var (
	// ErrDeposed means that another coordinator has the lease, or has committed.
	ErrDeposed = errors.New("another coordinator leads")
	// ErrNoLease means that nobody has the lease: it ran out, or Redis lost it.
	ErrNoLease = errors.New("the lease is gone")
)

// A Commit moves Redis to a leader's next tick.
type Commit struct {
	// Base is the tick that Next follows, or nil at the start of a world.
	Base, Next *snapshot.Snapshot
	// Levels are stored besides Next's, for propagators to prepare a change of level.
	Levels []*graph.Level
	// Keep has the hashes of levels to leave stored, for instances. Unless KeepOnly is set, all are left.
	Keep     []string
	KeepOnly bool
	// Cache, if set, is what the leader's earlier commits have used.
	Cache *Cache
}

// Found is what a commit reads under WATCH before it decides.
type Found struct {
	Head     []byte // nil if missing
	Lease    string // the holder, or ""
	HasIndex bool
	Chunks   int
	Blobs    []string
}

// A Field is one field of a Redis hash.
type Field struct {
	Name  string
	Value []byte
}

// Writes is one transaction.
type Writes struct {
	Head  []byte
	Index []byte // nil if unchanged
	// Rewrite deletes all chunks first.
	Rewrite bool
	// Upgrade says that the cause is a tick of another version, and not a loss.
	Upgrade               bool
	Chunks, Blobs         []Field
	DropChunks, DropBlobs []string

	chunks int // how many there will be
}

// Bytes returns the size of the values written.
func (w *Writes) Bytes() int {
	n := len(w.Head) + len(w.Index)
	for _, fields := range [][]Field{w.Chunks, w.Blobs} {
		for _, f := range fields {
			n += len(f.Value)
		}
	}
	return n
}

func (w *Writes) headOnly() bool {
	return w.Index == nil && len(w.Blobs)+len(w.DropBlobs) == 0 // chunks change only with the index
}

// Plan is the fence. It returns what to write given what is there, which must
// then be written only if the head is still the same.
//
// If the head is Base, only what changed is written. If it is missing or older,
// Redis has lost data, and everything is. If it is Next, an earlier try got
// through and its reply was lost. Anything later is another leader's.
func (c *Commit) Plan(found Found) (*Writes, error) {
	cache := cmp.Or(c.Cache, new(Cache))
	stored := cache.head
	if !bytes.Equal(found.Head, cache.headText) {
		var err error
		if stored, err = parseHead(found.Head); errors.Is(err, ErrLayout) {
			return nil, err
		}
	}
	var base snapshot.TickID
	if c.Base != nil {
		base = c.Base.TickID
	}
	from := c.Base
	switch {
	case found.Lease == "":
		return nil, ErrNoLease
	case found.Lease != c.Next.Leader:
		return nil, ErrDeposed
	case stored == nil:
		from = nil
	case stored.Head == c.Next.Head:
		from = c.Next
	case stored.After(base):
		return nil, ErrDeposed
	case c.Base == nil || stored.Head != c.Base.Head:
		from = nil
	}
	if from != nil && (!found.HasIndex || found.Chunks != stored.Chunks) {
		from = nil // someone has deleted keys
	}
	// What another version wrote is not as this one holds it.
	upgrade := from != nil && stored.foreign() && from.Epoch != c.Next.Epoch
	if upgrade {
		from = nil
	}
	w := &Writes{Rewrite: from == nil, Upgrade: upgrade}
	if cfg := c.Next.Config; c.Next.Instance.ID == "" {
		c.planBlobs(w, found.Blobs)
	} else if w.Rewrite || stored.Config != cfg.Hash {
		w.Blobs = []Field{{configBlob(cfg.Hash), cfg.Text}} // its level is among the world's blobs
	}
	next := head{
		Layout: Layout, Head: c.Next.Head, Config: c.Next.Config.Hash,
		Level: c.Next.Config.Level.Hash(), Nodes: c.Next.Level.NumNodes(), Ground: c.Next.Level.GroundHash(),
	}
	if was, is := contentOf(from, cache), contentOf(c.Next, cache); from != nil && sameContent(from, c.Next, was, is) {
		next.Index, next.Chunks = stored.Index, stored.Chunks
	} else {
		w.Index = is.index(c.Next)
		next.Index, next.Chunks = xxhash.Sum64(w.Index), is.planChunks(w, was)+is.planBuckets(w, was)+is.planPatches(w, was)
	}
	w.chunks = next.Chunks
	text, err := json.Marshal(&next)
	w.Head, cache.head, cache.headText = text, &next, text
	return w, err
}

func sameContent(a, b *snapshot.Snapshot, was, is content) bool {
	return a.Table == b.Table && a.Level == b.Level && slices.Equal(a.Owners, b.Owners) && slices.Equal(was.names, is.names) &&
		slices.EqualFunc(was.columns, is.columns, func(a, b *column.Column) bool { return slices.Equal(*a, *b) })
}

// planBlobs adds the blobs that are needed and not there, and drops the rest.
func (c *Commit) planBlobs(w *Writes, there []string) {
	var needed []string
	need := func(name string, value func() []byte) {
		if !slices.Contains(there, name) && !slices.Contains(needed, name) {
			w.Blobs = append(w.Blobs, Field{name, value()})
		}
		needed = append(needed, name)
	}
	cfg := c.Next.Config
	need(configBlob(cfg.Hash), func() []byte { return cfg.Text })
	need(nodesBlob(cfg.Level.Hash()), func() []byte { return nodePositions(cfg.Level) })
	need(LevelBlob(cfg.Level.Hash()), cfg.Level.Encode)
	for _, level := range c.Levels {
		need(LevelBlob(level.Hash()), level.Encode)
	}
	for _, name := range there {
		hash, isLevel := strings.CutPrefix(name, LevelBlob(""))
		if !slices.Contains(needed, name) && (!isLevel || c.KeepOnly && !slices.Contains(c.Keep, hash)) {
			w.DropBlobs = append(w.DropBlobs, name)
		}
	}
}
