package query

import "testing"

func TestCacheIsBoundedAndKeepsWhatIsUsed(t *testing.T) {
	c := cache[int, int]{limit: 20 * entryBytes}
	for i := range 1000 {
		c.put(i, -i, entryBytes)
		if _, ok := c.get(0); !ok {
			t.Fatalf("after %d entries, the one in use is gone", i)
		}
		if n := len(c.newer) + len(c.older); n > 10 {
			t.Fatalf("it holds %d entries, and has room for 10", n)
		}
	}
	if v, ok := c.get(999); !ok || v != -999 {
		t.Errorf("the latest entry is %v, %v", v, ok)
	}
	c.put(-1, 1, c.limit)
	if _, ok := c.get(-1); ok {
		t.Error("it keeps an entry as large as itself")
	}
}
