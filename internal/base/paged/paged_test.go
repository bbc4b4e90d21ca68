package paged

import "testing"

func TestAnEditCopiesOnlyWhatItWrites(t *testing.T) {
	values := make([]int, 2*Len+3)
	for i := range values {
		values[i] = i
	}
	old := Over(values)
	e := old.Edit()
	*e.Write(Len), *e.Write(Len + 1), *e.Write(4 * Len) = -1, -2, -3
	for i := range uint32(5 * Len) {
		want, changed := map[uint32]int{Len: -1, Len + 1: -2, 4 * Len: -3}[i]
		if int(i) < len(values) {
			if *old.At(i) != int(i) {
				t.Fatalf("the old version has %d at %d", *old.At(i), i)
			}
			if !changed {
				want = int(i)
			}
		}
		if got := *e.At(i); got != want {
			t.Fatalf("the new version has %d at %d, not %d", got, i, want)
		}
	}
	fill := new([Len]int{7})
	e.Grow(7*Len, fill)
	if *e.Write(5 * Len), *e.Write(4*Len + 1) = 8, 9; *e.At(6 * Len) != 7 || *e.At(5 * Len) != 8 || *e.At(4 * Len) != -3 {
		t.Error("growing lost a value, or a write reached the shared page")
	}
	if e.Array[0] != old[0] || e.Array[2] != old[2] {
		t.Error("a page that was not written to was copied")
	}
}
