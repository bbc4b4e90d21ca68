// Package pmap is a persistent hash map: a change returns a new map that shares nearly all its
// memory with the old one, and comparing two related maps costs what differs between them.
package pmap

import (
	"cmp"
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// A Key has a hash that is the same in every process, and whose high bits are well mixed.
type Key interface {
	comparable
	Hash() uint64
}

// String is a string as a Key.
type String string

// Hash returns the string's XXH64.
func (s String) Hash() uint64 { return xxhash.Sum64String(string(s)) }

const fan = 16

// Groups is the number of parts that a map is divided into, by the top byte of its keys' hashes.
const Groups = fan * fan

// A Map never changes, so any number of goroutines may read it. The zero value is empty. It is a
// trie of 4,096 sorted buckets, which suits up to a million keys.
type Map[K Key, V comparable] struct {
	root *[fan]*[fan]*group[K, V]
	len  int
}

type group[K Key, V comparable] [fan][]entry[K, V]

type entry[K Key, V comparable] struct {
	hash  uint64
	key   K
	value V
}

// GroupOf returns the group that a key is in.
func GroupOf[K Key](key K) int { return int(key.Hash() >> 56) }

func bucketOf(hash uint64) int { return int(hash >> 52 % fan) }

// Len returns the number of keys.
func (m Map[K, V]) Len() int { return m.len }

func (m Map[K, V]) group(g int) *group[K, V] {
	if m.root == nil || m.root[g/fan] == nil {
		return nil
	}
	return m.root[g/fan][g%fan]
}

func (g *group[K, V]) bucket(b int) []entry[K, V] {
	if g == nil {
		return nil
	}
	return g[b]
}

// find returns a key's place in its bucket, or where it would go.
func find[K Key, V comparable](bucket []entry[K, V], hash uint64, key K) (int, bool) {
	i, _ := slices.BinarySearchFunc(bucket, hash, func(e entry[K, V], hash uint64) int { return cmp.Compare(e.hash, hash) })
	for ; i < len(bucket) && bucket[i].hash == hash; i++ {
		if bucket[i].key == key {
			return i, true
		}
	}
	return i, false
}

// Get returns a key's value, or the zero value and false.
func (m Map[K, V]) Get(key K) (value V, ok bool) {
	if m.len == 0 {
		return value, false
	}
	hash := key.Hash()
	bucket := m.group(int(hash >> 56)).bucket(bucketOf(hash))
	if i, ok := find(bucket, hash, key); ok {
		return bucket[i].value, true
	}
	return value, false
}

// Set returns the map with a key's value added or replaced.
func (m Map[K, V]) Set(key K, value V) Map[K, V] {
	hash := key.Hash()
	bucket := m.group(int(hash >> 56)).bucket(bucketOf(hash))
	i, found := find(bucket, hash, key)
	rest := bucket[i:]
	switch {
	case !found:
		m.len++
	case bucket[i].value == value:
		return m
	default:
		rest = rest[1:]
	}
	return m.with(hash, slices.Concat(bucket[:i], []entry[K, V]{{hash, key, value}}, rest))
}

// Delete returns the map without a key.
func (m Map[K, V]) Delete(key K) Map[K, V] {
	hash := key.Hash()
	bucket := m.group(int(hash >> 56)).bucket(bucketOf(hash))
	i, found := find(bucket, hash, key)
	if !found {
		return m
	}
	if m.len--; m.len == 0 {
		return Map[K, V]{}
	}
	return m.with(hash, slices.Concat(bucket[:i], bucket[i+1:]))
}

// with copies the path to a bucket, and replaces that.
func (m Map[K, V]) with(hash uint64, bucket []entry[K, V]) Map[K, V] {
	g := int(hash >> 56)
	m.root = copyOf(m.root)
	branch := copyOf(m.root[g/fan])
	leaf := copyOf(branch[g%fan])
	m.root[g/fan], branch[g%fan], leaf[bucketOf(hash)] = branch, leaf, bucket
	return m
}

func copyOf[T any](p *T) *T {
	if p == nil {
		return new(T)
	}
	return new(*p)
}

// All yields every key and value, in order of the keys' hashes.
func (m Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for g := 0; g < Groups && m.group(g).each(yield); g++ {
		}
	}
}

// Group is All for one of the Groups.
func (m Map[K, V]) Group(g int) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.group(g).each(yield) }
}

func (g *group[K, V]) each(yield func(K, V) bool) bool {
	for b := 0; b < fan && g != nil; b++ {
		for _, e := range g[b] {
			if !yield(e.key, e.value) {
				return false
			}
		}
	}
	return true
}

// SharesGroup reports whether two maps hold a group in the same memory. If they do not, it may still be equal.
func (m Map[K, V]) SharesGroup(other Map[K, V], g int) bool { return m.group(g) == other.group(g) }

// A Change is a key's value in two maps. It is the zero value in a map that lacks the key.
type Change[V any] struct{ Old, New V }

// Diff yields the keys that were added, removed or given another value since old.
func (m Map[K, V]) Diff(old Map[K, V]) iter.Seq2[K, Change[V]] {
	return func(yield func(K, Change[V]) bool) {
		for g := 0; g < Groups && m.root != old.root; g++ {
			was, is := old.group(g), m.group(g)
			for b := 0; b < fan && was != is; b++ {
				if !diffBuckets(was.bucket(b), is.bucket(b), yield) {
					return
				}
			}
		}
	}
}

func diffBuckets[K Key, V comparable](was, is []entry[K, V], yield func(K, Change[V]) bool) bool {
	if len(was) == len(is) && (len(is) == 0 || &was[0] == &is[0]) {
		return true
	}
	for _, e := range was {
		if _, kept := find(is, e.hash, e.key); !kept && !yield(e.key, Change[V]{Old: e.value}) {
			return false
		}
	}
	for _, e := range is {
		change := Change[V]{New: e.value}
		i, had := find(was, e.hash, e.key)
		if had {
			change.Old = was[i].value
		}
		if (!had || change.Old != change.New) && !yield(e.key, change) {
			return false
		}
	}
	return true
}
