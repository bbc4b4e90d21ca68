package store

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// A memory is a world's keys, with the lease held by "me".
type memory struct {
	testing.TB
	cache         Cache
	head, index   []byte
	chunks, blobs map[string][]byte
}

// newMemory returns keys that hold a first tick, whose one layer has three chunks or more.
func newMemory(t testing.TB) (*memory, *snapshot.Snapshot) {
	level := testlevel.Build(t, 1, testlevel.Rect(0, 34, 0, 34, 0))
	cfg, err := config.Parse("world.yaml", []byte("world: w\nfactions: {red: {}}\nprofiles: {p: {threat: {range: 5}}}\n"), level)
	if err != nil {
		t.Fatal(err)
	}
	first := snapshot.New(cfg)
	first.Epoch, first.Leader, first.Lineage = 5, "me", "one"
	first = following(first, 1, 2, 3)
	m := &memory{TB: t, chunks: map[string][]byte{}, blobs: map[string][]byte{}}
	m.commit(nil, first)
	return m, first
}

// following returns the next tick, with its layer's chunks starting with those values.
func following(base *snapshot.Snapshot, values ...int64) *snapshot.Snapshot {
	next := *base
	next.Tick++
	sums := slices.Clone(base.Layers[0].Sums)
	for c, v := range values {
		sums[c] = column.Pack(&[column.ChunkLen]int64{v}, sums[c])
	}
	next.Layers = []snapshot.Layer{{Sums: sums}}
	return &next
}

func (m *memory) found() Found {
	return Found{Head: m.head, Lease: "me", HasIndex: m.index != nil, Chunks: len(m.chunks), Blobs: slices.Sorted(maps.Keys(m.blobs))}
}

func (m *memory) commit(base, next *snapshot.Snapshot) *Writes {
	m.Helper()
	w, err := (&Commit{Base: base, Next: next, Cache: &m.cache}).Plan(m.found())
	if err != nil {
		m.Fatal(err)
	}
	if w.Rewrite {
		clear(m.chunks)
	}
	set := func(hash map[string][]byte, fields []Field, drop []string) {
		for _, f := range fields {
			hash[f.Name] = f.Value
		}
		maps.DeleteFunc(hash, func(name string, _ []byte) bool { return slices.Contains(drop, name) })
	}
	set(m.chunks, w.Chunks, w.DropChunks)
	set(m.blobs, w.Blobs, w.DropBlobs)
	if m.head = w.Head; w.Index != nil {
		m.index = w.Index
	}
	return w
}

// catchUp also returns what each round asked for. between, if set, runs after each read.
func (m *memory) catchUp(f *Replica, base *snapshot.Snapshot, between func()) (*View, []Want, error) {
	wants := []Want{f.Start(base, true)}
	for {
		want, r := wants[len(wants)-1], Reading{Head: m.head}
		if want.Index {
			r.Index = m.index
		}
		for _, name := range want.Chunks {
			r.Chunks = append(r.Chunks, m.chunks[name])
		}
		for _, name := range want.Blobs {
			r.Blobs = append(r.Blobs, m.blobs[name])
		}
		if between != nil {
			between()
		}
		view, next, err := f.Absorb(r)
		if view != nil || err != nil {
			return view, wants, err
		}
		wants = append(wants, next)
	}
}

// reads checks that a replica gets from base to want, and returns its snapshot and rounds.
func (m *memory) reads(f *Replica, base, want *snapshot.Snapshot) (*snapshot.Snapshot, []Want) {
	m.Helper()
	view, wants, err := m.catchUp(f, base, nil)
	if err != nil || view.Behind || view.Snapshot.Head != want.Head || view.Snapshot.Checksum() != want.Checksum() {
		m.Fatalf("reading tick %d: %+v, %v", want.Tick, view, err)
	}
	return view.Snapshot, wants
}

func TestOnlyWhatChangedIsWrittenAndRead(t *testing.T) {
	m, first := newMemory(t)
	var f Replica
	held, _ := m.reads(&f, nil, first)

	second := following(first, 1, 7, 0)
	w := m.commit(first, second)
	if w.Rewrite || len(w.Blobs) > 0 || len(w.Chunks) != 1 || w.Chunks[0].Name != "layer:threat:red:1" || !slices.Equal(w.DropChunks, []string{"layer:threat:red:2"}) {
		t.Errorf("wrote %d chunks and %d blobs, and dropped %v", len(w.Chunks), len(w.Blobs), w.DropChunks)
	}
	next, _ := m.reads(&f, held, second)
	if next.Layers[0].Sums[0] != held.Layers[0].Sums[0] {
		t.Error("the chunk that did not change is not shared")
	}

	third := following(second, 1, 8)
	m.commit(second, third)
	next, wants := m.reads(&f, next, third)
	if len(wants) != 1 || !slices.Equal(wants[0].Chunks, []string{"layer:threat:red:1"}) {
		t.Errorf("when the same chunk changed again, it read %+v", wants)
	}

	still := following(third)
	if w := m.commit(third, still); w.Bytes() != len(w.Head) {
		t.Errorf("a still world wrote %d bytes besides its head", w.Bytes()-len(w.Head))
	}
	if w := m.commit(third, still); w.Bytes() != len(w.Head) {
		t.Errorf("a repeated commit wrote %d bytes besides its head", w.Bytes()-len(w.Head))
	}
	m.reads(&f, next, still)
}

func TestWhatRedisLostIsWrittenAgain(t *testing.T) {
	for name, lose := range map[string]func(m, old *memory){
		"everything": func(m, _ *memory) { *m = memory{TB: m.TB, chunks: map[string][]byte{}, blobs: map[string][]byte{}} },
		"a tick":     func(m, old *memory) { *m = *old },
		"the head":   func(m, _ *memory) { m.head = []byte("{") },
		"the index":  func(m, _ *memory) { m.index = nil },
		"a chunk":    func(m, _ *memory) { delete(m.chunks, "layer:threat:red:0") },
		"the blobs":  func(m, _ *memory) { clear(m.blobs) },
	} {
		t.Run(name, func(t *testing.T) {
			m, first := newMemory(t)
			old := *m
			old.chunks = maps.Clone(m.chunks)
			second := following(first, 1, 7, 0)
			m.commit(first, second)
			lose(m, &old)
			third := following(second)
			m.commit(second, third)
			if m.reads(new(Replica), nil, third); len(m.chunks) != 2 {
				t.Errorf("%d chunks are stored for a tick that has 2", len(m.chunks))
			}
		})
	}
}

func TestTheFence(t *testing.T) {
	m, first := newMemory(t)
	commit := Commit{Base: first, Next: following(first, 4)}
	refuses := func(what string, c Commit, found Found, want error) {
		t.Helper()
		if w, err := c.Plan(found); w != nil || !errors.Is(err, want) {
			t.Errorf("%s: %v, want %v", what, err, want)
		}
	}
	refuses("no lease", commit, Found{Head: m.head}, ErrNoLease)
	refuses("another's lease", commit, Found{Head: m.head, Lease: "you"}, ErrDeposed)
	refuses("another's lease on an empty Redis", commit, Found{Lease: "you"}, ErrDeposed)
	refuses("a new world over an old one", Commit{Next: commit.Next}, m.found(), ErrDeposed)
	refuses("another layout", commit, Found{Head: []byte(`{"layout": 3, "tick": "x"}`), Lease: "me"}, ErrLayout)

	successor := following(first, 9)
	successor.Epoch++
	m.commit(first, successor)
	refuses("a later epoch", commit, m.found(), ErrDeposed)
}

func TestAFollowerNeverGoesBackWithinALineage(t *testing.T) {
	m, first := newMemory(t)
	ahead := following(first, 4)
	for _, head := range [][]byte{m.head, nil} {
		m.head = head
		if view, _, err := m.catchUp(new(Replica), ahead, nil); err != nil || view.Snapshot != ahead || !view.Behind {
			t.Errorf("got %+v, %v", view, err)
		}
	}
	reborn := following(first, 6)
	reborn.Tick, reborn.Lineage = 1, "two"
	m.commit(nil, reborn)
	m.reads(new(Replica), ahead, reborn)
}

func TestAFollowerCatchesUpWithAWorldThatNeverStops(t *testing.T) {
	m, last := newMemory(t)
	ticks := []*snapshot.Snapshot{nil, last}
	view, _, err := m.catchUp(new(Replica), nil, func() {
		values := []int64{1, 2, 3}
		values[last.Tick%3] = 100 + int64(last.Tick)
		next := following(last, values...)
		m.commit(last, next)
		last, ticks = next, append(ticks, next)
	})
	if err != nil || view.Snapshot.Checksum() != ticks[view.Snapshot.Tick].Checksum() {
		t.Errorf("got %+v, %v", view, err)
	}
}

func TestDamageIsReportedAndNeverServed(t *testing.T) {
	flip := func(data []byte) []byte {
		data = bytes.Clone(data)
		data[len(data)/2] ^= 1
		return data
	}
	m, first := newMemory(t)
	fails := func(what string, want error) {
		t.Helper()
		if view, _, err := m.catchUp(new(Replica), nil, nil); view != nil || !errors.Is(err, want) {
			t.Errorf("%s: %+v, %v", what, view, err)
		}
	}
	for _, hash := range []map[string][]byte{m.chunks, m.blobs} {
		for _, name := range slices.Sorted(maps.Keys(hash)) {
			if name == nodesBlob(first.Config.Level.Hash()) {
				continue // followers don't read it
			}
			good := hash[name]
			for _, bad := range [][]byte{nil, good[:len(good)/2], flip(good)} {
				hash[name] = bad
				fails(name, ErrDamaged)
			}
			hash[name] = good
		}
	}
	m.index = flip(m.index)
	fails("the index", ErrDamaged)
	m.head = m.head[:20]
	fails("the head", ErrDamaged)
	m.head = []byte(`{"layout": 3, "epoch": []}`)
	fails("another layout", ErrLayout)
}
