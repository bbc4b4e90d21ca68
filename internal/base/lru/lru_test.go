package lru_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/base/lru"
)

func TestCacheAgreesWithAList(t *testing.T) {
	const limit = 20
	type entry struct{ key, value, cost int }
	var list []entry // the most recently used first
	trim := func(list []entry) []entry {
		total := 0
		return slices.DeleteFunc(list, func(e entry) bool { total += e.cost; return total > limit })
	}
	c, rng := lru.New[int, int](limit), rand.New(rand.NewPCG(1, 2))
	for step := range 20_000 {
		key := rng.IntN(12)
		i := slices.IndexFunc(list, func(e entry) bool { return e.key == key })
		switch op := rng.IntN(20); {
		case op == 0:
			c.DeleteFunc(func(k, _ int) bool { return k%4 == key%4 })
			list = slices.DeleteFunc(list, func(e entry) bool { return e.key%4 == key%4 })
		case op < 10:
			cost := []int{1, 2, 3, 5, 8, 1, 2, 3, limit, limit + 1}[rng.IntN(10)]
			c.Put(key, step, cost)
			list = slices.DeleteFunc(list, func(e entry) bool { return e.key == key })
			if cost <= limit {
				list = slices.Insert(list, 0, entry{key, step, cost})
			}
			list = trim(list)
		default:
			var value int
			ok := true
			if op%2 == 0 {
				value = c.FindOrPut(func(k int) bool { return k == key }, func() (int, int) { ok = false; return key, step })
				if !ok {
					list = trim(slices.Insert(list, 0, entry{key, step, 1}))
				}
			} else {
				value, ok = c.Get(key)
			}
			if ok != (i >= 0) || ok && value != list[i].value {
				t.Fatalf("step %d: key %d gives %d, %v; the list is %v", step, key, value, ok, list)
			}
			if ok {
				used := list[i]
				list = slices.Insert(slices.Delete(list, i, i+1), 0, used)
			}
		}
	}
}
