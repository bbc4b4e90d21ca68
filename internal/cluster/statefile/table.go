package statefile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"
	"go.etcd.io/bbolt"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// An entryWrite changes one key of the table bucket, and perhaps of the patches bucket.
type entryWrite struct {
	key, record []byte // a nil record deletes it
	source      []byte
	newSource   bool // and a nil source deletes that
}

// Keeps reports whether a state file has such an entry.
func Keeps(e *snapshot.Entry) bool { return !e.Owned && !e.Removed() }

// kept returns e if the file should have it, and otherwise nil.
func kept(e *snapshot.Entry) *snapshot.Entry {
	if e == nil || !Keeps(e) {
		return nil
	}
	return e
}

// changedEntries returns, in order of key, what makes the file's table that of a tick, and the sum
// of its hashes then.
func (f *File) changedEntries(s *snapshot.Snapshot) (writes []entryWrite, sum uint64) {
	var before snapshot.Table
	if f.saved != nil {
		before, sum = f.saved.Table, f.tableSum
	}
	for was, is := range s.Table.Diff(before) {
		var w entryWrite
		var old []byte
		was, is := kept(was), kept(is)
		if was != nil {
			w.key, old = keyOf(was), was.AppendBinary(nil)
			sum -= xxhash.Sum64(old)
		}
		if is != nil {
			w.key, w.record = keyOf(is), is.AppendBinary(nil)
			sum += xxhash.Sum64(w.record)
		}
		source := is.LiveSource()
		if w.newSource = !source.Same(was.LiveSource()); source != nil {
			w.source = source.Bytes
		}
		if !bytes.Equal(old, w.record) {
			writes = append(writes, w)
		}
	}
	// bbolt splits pages only at a commit, so many keys out of order would take quadratic time.
	slices.SortFunc(writes, func(a, b entryWrite) int { return bytes.Compare(a.key, b.key) })
	return writes, sum
}

func keyOf(e *snapshot.Entry) []byte { return append([]byte{byte(e.Kind)}, e.Name...) }

func writeEntries(table, patches *bbolt.Bucket, writes []entryWrite) error {
	for _, w := range writes {
		err := put(table, w.key, w.record)
		if err == nil && w.newSource {
			err = put(patches, w.key[1:], w.source)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// put deletes a key whose value is nil.
func put(b *bbolt.Bucket, key, value []byte) error {
	if value == nil {
		return b.Delete(key)
	}
	return b.Put(key, value)
}

// readTable returns the file's table. Its patches have only their sources.
func (h *header) readTable(tx *bbolt.Tx) (t snapshot.Table, err error) {
	if h.Format == 1 {
		for i := range h.Gates {
			t = t.With(h.Gates[i].Entry())
		}
		return t, nil
	}
	table, patches := tx.Bucket(tableBucket), tx.Bucket(patchesBucket)
	if table == nil || patches == nil {
		return t, errPartMissing
	}
	var sum uint64
	err = table.ForEach(func(_, record []byte) error {
		sum += xxhash.Sum64(record)
		e, _, err := snapshot.ReadEntry(record)
		if err != nil {
			return err
		}
		if named := e.Source; named != nil {
			if e.Source = snapshot.NewSource(bytes.Clone(patches.Get([]byte(e.Name)))); !e.Source.Same(named) {
				return fmt.Errorf("patch %q does not match its checksum", e.Name)
			}
		}
		t = t.With(e)
		return nil
	})
	if err == nil && sum != h.Table {
		err = errors.New("the gates, obstacles and patches do not match their checksum")
	}
	return t, err
}
