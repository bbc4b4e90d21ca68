package reducer

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// publish packs the chunks that changed. The other chunks are shared with the
// tick before.
func (l *layer) publish(nowMS int64) {
	if !slices.Contains(l.dirty, true) {
		return
	}
	p := &l.published
	p.Sums, p.Peaks, p.PeakTimes = slices.Clone(p.Sums), slices.Clone(p.Peaks), slices.Clone(p.PeakTimes)
	for c, dirty := range l.dirty {
		if !dirty {
			continue
		}
		if p.HalfLife > 0 {
			l.remember(c, nowMS)
		}
		p.Sums[c] = column.Pack(l.chunk(c), p.Sums[c])
	}
	clear(l.dirty)
}

// remember makes a sum that is falling the node's peak, unless more than that
// is left of an earlier one. Peaks fade as they are read, so a still world
// writes nothing.
func (l *layer) remember(c int, nowMS int64) {
	p := &l.published
	var peaks, times [column.ChunkLen]int64
	p.Peaks[c].Unpack(&peaks)
	p.PeakTimes[c].Unpack(&times)
	changed := false
	for i, sum := range l.chunk(c) {
		if was := p.Sums[c].At(i); sum < was && float64(was) >= snapshot.Fade(peaks[i], nowMS-times[i], p.HalfLife) {
			peaks[i], times[i], changed = was, nowMS, true
		}
	}
	if changed {
		l.packPeaks(c, &peaks, &times, nowMS)
	}
}

func (l *layer) packPeaks(c int, peaks, times *[column.ChunkLen]int64, nowMS int64) {
	for i, peak := range peaks {
		if peak == 0 {
			times[i] = nowMS // unread, and near the others, which keeps the chunk narrow
		}
	}
	p := &l.published
	p.Peaks[c], p.PeakTimes[c] = column.Pack(peaks, p.Peaks[c]), column.Pack(times, p.PeakTimes[c])
}
