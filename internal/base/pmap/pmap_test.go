package pmap

import (
	"maps"
	"math/rand/v2"
	"testing"
)

// A crowded key collides often, in its bucket and in its whole hash.
type crowded int

func (k crowded) Hash() uint64 { return uint64(k%300) * 0x9e3779b97f4a7c15 &^ (7 << 55) }

func TestEveryVersionEqualsAPlainMap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	versions, models := []Map[crowded, int]{{}}, []map[crowded]int{{}}
	for range 300 {
		from := max(0, len(versions)-1-rng.IntN(3))
		m, model := versions[from], maps.Clone(models[from])
		for range rng.IntN(20) {
			if key := crowded(rng.IntN(900)); rng.IntN(3) == 0 {
				m = m.Delete(key)
				delete(model, key)
			} else {
				model[key] = 1 + rng.IntN(3)
				m = m.Set(key, model[key])
			}
		}
		versions, models = append(versions, m), append(models, model)
	}
	for i, m := range versions {
		if m.Len() != len(models[i]) || !maps.Equal(maps.Collect(m.All()), models[i]) {
			t.Fatalf("version %d differs from its model", i)
		}
		other := rng.IntN(len(versions))
		want := map[crowded]Change[int]{}
		for key := range crowded(900) {
			if got, ok := m.Get(key); got != models[i][key] || ok != (got != 0) {
				t.Fatalf("version %d has %d, %v for %d", i, got, ok, key)
			}
			if models[other][key] != models[i][key] {
				want[key] = Change[int]{models[other][key], models[i][key]}
				if m.SharesGroup(versions[other], GroupOf(key)) {
					t.Fatalf("versions %d and %d share a group that differs", i, other)
				}
			}
		}
		if got := maps.Collect(m.Diff(versions[other])); !maps.Equal(got, want) {
			t.Fatalf("from version %d to %d: got %v, want %v", other, i, got, want)
		}
	}
}
