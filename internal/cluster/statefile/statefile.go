// Package statefile keeps on disk what no client could send again: a world's ownerless
// agents and their orders, gates, obstacles and patches. docs/state-file.md describes the format.
package statefile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.etcd.io/bbolt"
	bbolterrors "go.etcd.io/bbolt/errors"

	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// Format is the version of what is stored.
const Format = 2

// RefreshTicks is how far a world's ticks may run ahead of its state file's, while nothing in that changes.
const RefreshTicks = 300

// lockPatience is how long a process that is ending may take to let go of the file.
const lockPatience = 2 * time.Second

// The parts of the file that are kept by chunk of the agent table.
const (
	agents = iota
	orders
	numParts
)

// byChunk holds something of each chunk of those parts.
type byChunk[T any] [numParts]map[int]T

var (
	headerBucket, chunkBuckets = []byte("header"), [numParts][]byte{agents: []byte("agents"), orders: []byte("movers")}
	tableBucket, patchesBucket = []byte("table"), []byte("patches")
	headerKey                  = []byte("header")

	errPartMissing = errors.New("a part is missing")
)

// A Summary says which tick a state file has.
type Summary struct {
	snapshot.Head
	// ByLeader says that the tick's leader wrote it. If a standby did, it may
	// lack the last changes of that epoch.
	ByLeader bool `json:"by_leader"`
}

// Through returns the last tick whose acknowledged changes the file is sure to have.
func (s *Summary) Through() snapshot.TickID {
	if s.ByLeader {
		return snapshot.TickID{Epoch: s.Epoch, Tick: s.Tick + RefreshTicks + 1}
	}
	return s.TickID
}

// StandsFor reports whether the file may stand for a later tick in which its content is the same.
func (s *Summary) StandsFor(h *snapshot.Head) bool {
	return h.Epoch == s.Epoch && h.Lineage == s.Lineage && h.Instance.TTLMS == s.Instance.TTLMS && h.Tick < s.Tick+RefreshTicks
}

// A File is one coordinator's state file, which it has locked. It is safe for concurrent use.
type File struct {
	Path  string
	brief bool // it is an instance's, and open only in use

	mu      sync.Mutex
	db      *bbolt.DB
	summary *Summary // nil while the file is empty
	// saved is the last tick that was found to be in the file, and hashes are
	// those of its chunks there. Both are empty until this process has written.
	saved    *snapshot.Snapshot
	hashes   byChunk[uint64]
	tableSum uint64 // as in the header, while saved is set
}

// Open opens a world's state file in dir, making both if need be, and checks all of it.
// With fresh, the file starts empty, and one that was there is renamed to *.old.
func Open(dir, world string, fresh bool) (*File, error) {
	f := &File{Path: filepath.Join(dir, world+extension)}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("the world's state cannot be kept: %w; give --state-dir a folder that can be written", err)
	}
	err := f.open()
	if fresh && !errors.Is(err, bbolterrors.ErrTimeout) && (err != nil || f.summary != nil) {
		if err = errors.Join(f.Close(), os.Rename(f.Path, f.Path+".old")); err == nil {
			f.summary = nil
			err = f.open()
		}
	}
	if err == nil && fresh {
		err = retireInstances(f.Path)
	}
	if err == nil {
		return f, nil
	}
	_ = f.Close() // the first error is the one to report
	switch {
	case errors.Is(err, bbolterrors.ErrTimeout):
		return nil, fmt.Errorf("%s is in use: the world is already running; stop that process, or give this one its own --state-dir", f.Path)
	case errors.Is(err, errFormat):
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	case errors.As(err, new(*fs.PathError)):
		return nil, fmt.Errorf("the world's state cannot be kept: %w; give --state-dir a folder that can be written", err)
	}
	return nil, fmt.Errorf("%s is damaged: %w; put a copy back, or move it away to start afresh", f.Path, err)
}

func (f *File) open() (err error) {
	// bbolt maps the file and trusts its pages, so damage shows as a panic or a fault.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	if f.db, err = bbolt.Open(f.Path, 0o644, &bbolt.Options{Timeout: lockPatience}); err != nil {
		return err
	}
	if f.saved != nil { // it has been written since it was last checked
		return nil
	}
	syncDir(f.Path)
	_, f.summary, err = f.read()
	return err
}

// syncDir makes a file's coming or going outlive a power cut. Windows can't, and needn't.
func syncDir(path string) {
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}

// Summary returns what the file holds, or nil if it is empty.
func (f *File) Summary() *Summary {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.summary
}

// Load returns the saved state, or nil if the file is empty.
func (f *File) Load() (state *world.SavedState, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	err = f.use(func() (err error) {
		state, _, err = f.read()
		return err
	})
	return state, err
}

func (f *File) read() (state *world.SavedState, summary *Summary, err error) {
	err = f.db.View(func(tx *bbolt.Tx) error {
		headers, records := tx.Bucket(headerBucket), tx.Bucket(chunkBuckets[agents])
		if first, _ := tx.Cursor().First(); first == nil {
			return nil
		}
		if headers == nil || records == nil {
			return errPartMissing
		}
		h, err := decodeHeader(headers.Get(headerKey))
		if err != nil {
			return err
		}
		state = &world.SavedState{Head: h.Head, Up: h.axis(), Factions: h.Factions, Profiles: h.Profiles}
		if state.Table, err = h.readTable(tx); err != nil {
			return err
		}
		if state.Movers, err = h.readOrders(tx); err != nil {
			return err
		}
		summary = &h.Summary
		var sum uint64
		err = records.ForEach(func(_, chunk []byte) (err error) {
			sum += xxhash.Sum64(chunk)
			state.Agents, err = h.appendDecoded(state.Agents, chunk)
			return err
		})
		if err == nil && sum != h.Agents {
			err = errors.New("the agents do not match their checksum")
		}
		return err
	})
	return state, summary, err
}

// Save returns once the disk has all that a committed tick should leave there. It writes only
// what has changed, and nothing for a tick that is older than the file's. self is this coordinator's id.
func (f *File) Save(s *snapshot.Snapshot, self string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	was := f.summary
	if was != nil && !s.After(was.TickID) {
		return nil
	}
	entries, tableSum := f.changedEntries(s)
	sameButAgents := f.saved != nil && len(entries) == 0 && s.Config == f.saved.Config && was.StandsFor(&s.Head)
	if sameButAgents && f.onlyStepped(s) {
		return nil
	}
	changed, hashes := f.changedChunks(s)
	if sameButAgents && len(changed[agents])+len(changed[orders]) == 0 {
		f.saved = s
		return nil
	}
	if was != nil && !f.brief && s.Lacks(&was.Head) {
		if err := f.db.View(func(tx *bbolt.Tx) error { return tx.CopyFile(f.Path+".old", 0o644) }); err != nil {
			return err
		}
	}
	h := newHeader(s, self, hashes, tableSum)
	err := f.use(func() error { return f.db.Update(func(tx *bbolt.Tx) error { return f.write(tx, h, changed, entries) }) })
	if err != nil {
		f.saved, f.hashes = nil, byChunk[uint64]{} // it is not known what the disk has
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	f.summary, f.saved, f.hashes, f.tableSum = &h.Summary, s, hashes, tableSum
	return nil
}

// changedChunks encodes the chunks whose ownerless agents or their orders are not as in the file, and
// returns the hashes that the file will have with them.
func (f *File) changedChunks(s *snapshot.Snapshot) (changed byChunk[[]byte], hashes byChunk[uint64]) {
	for part := range numParts {
		changed[part], hashes[part] = map[int][]byte{}, map[int]uint64{}
	}
	update := func(part, c int, differs bool, encode func(*snapshot.Snapshot, int) []byte) (stored bool) {
		hash, stored := f.hashes[part][c]
		if differs {
			data := encode(s, c)
			if next := xxhash.Sum64(data); stored && next != hash || !stored && data != nil {
				changed[part][c], hash, stored = data, next, data != nil
			}
		}
		if stored {
			hashes[part][c] = hash
		}
		return stored
	}
	before := cmp.Or(f.saved, new(snapshot.Snapshot))
	for c := range column.Chunks(max(s.Agents.Slots(), before.Agents.Slots())) {
		_, stored := f.hashes[agents][c]
		states, records := s.Agents.Changed(&before.Agents, c)
		stored = update(agents, c, states || stored && (records || s.Stepped(before, c)), encodeAgents)
		update(orders, c, states || stored && (s.Updated(before, c) || s.Movers.Changed(&before.Movers, c)), encodeOrders)
	}
	return changed, hashes
}

func (f *File) write(tx *bbolt.Tx, h *header, chunks byChunk[[]byte], entries []entryWrite) error {
	for _, name := range [][]byte{headerBucket, chunkBuckets[agents], chunkBuckets[orders], tableBucket, patchesBucket} {
		if f.saved == nil && tx.Bucket(name) != nil {
			if err := tx.DeleteBucket(name); err != nil {
				return err
			}
		}
		if _, err := tx.CreateBucketIfNotExists(name); err != nil {
			return err
		}
	}
	for part, bucket := range chunkBuckets {
		for _, c := range slices.Sorted(maps.Keys(chunks[part])) {
			if err := put(tx.Bucket(bucket), binary.BigEndian.AppendUint32(nil, uint32(c)), chunks[part][c]); err != nil {
				return err
			}
		}
	}
	if err := writeEntries(tx.Bucket(tableBucket), tx.Bucket(patchesBucket), entries); err != nil {
		return err
	}
	data, err := h.encode()
	if err != nil {
		return err
	}
	return tx.Bucket(headerBucket).Put(headerKey, data)
}

// Close lets go of the file.
func (f *File) Close() error {
	if f.db == nil {
		return nil
	}
	return f.db.Close()
}
