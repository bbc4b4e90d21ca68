package world

import (
	"cmp"
	"container/heap"
	"strings"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// A schedule is a heap of keys by when they are due, from which any can be removed.
type schedule struct {
	heap  []*due
	byKey map[snapshot.Key]*due
}

type due struct {
	key   snapshot.Key
	at    int64
	index int // in the heap
}

// add schedules a key that is not scheduled.
func (s *schedule) add(key snapshot.Key, at int64) {
	if s.byKey == nil {
		s.byKey = map[snapshot.Key]*due{}
	}
	d := &due{key: key, at: at}
	s.byKey[key] = d
	heap.Push(s, d)
}

func (s *schedule) remove(key snapshot.Key) {
	if d := s.byKey[key]; d != nil {
		delete(s.byKey, key)
		heap.Remove(s, d.index)
	}
}

// earliest yields the key that is due first, again and again. The loop must remove each, or end.
func (s *schedule) earliest(yield func(key snapshot.Key, at int64) bool) {
	for len(s.heap) > 0 && yield(s.heap[0].key, s.heap[0].at) {
	}
}

func (s *schedule) Len() int { return len(s.heap) }

func (s *schedule) Less(i, j int) bool {
	a, b := s.heap[i], s.heap[j]
	if a.at != b.at {
		return a.at < b.at
	}
	return cmp.Or(cmp.Compare(a.key.Kind, b.key.Kind), strings.Compare(a.key.Name, b.key.Name)) < 0
}

func (s *schedule) Swap(i, j int) {
	s.heap[i], s.heap[j] = s.heap[j], s.heap[i]
	s.heap[i].index, s.heap[j].index = i, j
}

func (s *schedule) Push(x any) {
	d := x.(*due)
	d.index, s.heap = len(s.heap), append(s.heap, d)
}

func (s *schedule) Pop() any {
	last := len(s.heap) - 1
	d := s.heap[last]
	s.heap[last], s.heap = nil, s.heap[:last]
	return d
}
