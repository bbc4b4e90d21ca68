package snapshot

import (
	"math"
	"testing"
	"time"
)

func TestFade(t *testing.T) {
	for _, c := range []struct {
		ageMS int64
		want  float64
	}{{0, 1024}, {2000, 512}, {6000, 128}, {22_000, 0}, {math.MaxInt64, 0}} {
		if got := Fade(1024, c.ageMS, 2*time.Second); got != c.want {
			t.Errorf("after %d ms: got %v, want %v", c.ageMS, got, c.want)
		}
	}
}
