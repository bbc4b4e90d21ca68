package reducer

import (
	"math/bits"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// A layer is a snapshot.Layer in the making. It has no working copy of its sums: a tick's changes are
// added up in pooled pages, and then to the packed chunks.
type layer struct {
	published snapshot.Layer
	sums      column.Column // of all the terms added so far
	// fadedAt has, by chunk, the world time from which all its peaks read as 0, or 0 if it has none.
	fadedAt []int64
}

func resumeLayer(published snapshot.Layer) layer {
	l := layer{published: published, sums: published.Sums}
	if published.HalfLife == 0 {
		return l
	}
	l.fadedAt = make([]int64, len(l.sums))
	var peaks, times [column.ChunkLen]int64
	for c, chunk := range published.Peaks {
		if chunk != column.Zeros {
			chunk.Unpack(&peaks)
			published.PeakTimes[c].Unpack(&times)
			l.fadedAt[c] = l.whenFaded(&peaks, &times)
		}
	}
	return l
}

// resize gives the layer that many chunks. Any that it drops must be all zero.
func (l *layer) resize(chunks int) {
	if chunks == len(l.sums) {
		return
	}
	l.sums = l.sums.Resized(chunks)
	if p := &l.published; p.HalfLife > 0 {
		p.Sums, p.Peaks, p.PeakTimes = p.Sums.Resized(chunks), p.Peaks.Resized(chunks), p.PeakTimes.Resized(chunks)
		l.fadedAt = resized(l.fadedAt, chunks)
	}
}

// publish brings the published layer up to date.
func (l *layer) publish(workers int, nowMS int64) {
	if l.published.HalfLife > 0 {
		l.fade(workers, nowMS)
	}
	l.published.Sums = l.sums
}

// fade drops the peaks that have faded, and keeps the sums that have fallen.
func (l *layer) fade(workers int, nowMS int64) {
	const chunksPerWorker = 16
	p := &l.published
	faded := func(c int) bool { return l.fadedAt[c] != 0 && l.fadedAt[c] <= nowMS }
	var changed []int
	for c := range l.sums {
		if l.sums[c] != p.Sums[c] && p.Sums[c] != column.Zeros || faded(c) {
			changed = append(changed, c)
		}
	}
	if len(changed) == 0 {
		return
	}
	p.Peaks, p.PeakTimes = slices.Clone(p.Peaks), slices.Clone(p.PeakTimes)
	parallel.For(parallel.Workers(workers, len(changed), chunksPerWorker), len(changed), func(_, k int) {
		c := changed[k]
		if faded(c) {
			p.Peaks[c], p.PeakTimes[c], l.fadedAt[c] = column.Zeros, column.Zeros, 0
		}
		l.remember(c, nowMS)
	})
}

// remember makes a sum that is falling the node's peak, unless more than that
// is left of an earlier one. Peaks fade as they are read, so a still world
// writes nothing until they have gone.
func (l *layer) remember(c int, nowMS int64) {
	p := &l.published
	var peaks, times [column.ChunkLen]int64
	p.Peaks[c].Unpack(&peaks)
	p.PeakTimes[c].Unpack(&times)
	before, now, changed := p.Sums[c], l.sums[c], false
	for i := range peaks {
		if was := before.At(i); now.At(i) < was && float64(was) >= snapshot.Fade(peaks[i], nowMS-times[i], p.HalfLife) {
			peaks[i], times[i], changed = was, nowMS, true
		}
	}
	if changed {
		l.packPeaks(c, &peaks, &times, nowMS)
	}
}

func (l *layer) packPeaks(c int, peaks, times *[column.ChunkLen]int64, nowMS int64) {
	p := &l.published
	if l.fadedAt[c] = l.whenFaded(peaks, times); l.fadedAt[c] == 0 {
		p.Peaks[c], p.PeakTimes[c] = column.Zeros, column.Zeros
		return
	}
	for i, peak := range peaks {
		if peak == 0 {
			times[i] = nowMS // unread, and near the others, which keeps the chunk narrow
		}
	}
	p.Peaks[c], p.PeakTimes[c] = column.Pack(peaks, p.Peaks[c]), column.Pack(times, p.PeakTimes[c])
}

// whenFaded returns a chunk's fadedAt. A peak has gone after a half-life for each of its bits.
func (l *layer) whenFaded(peaks, times *[column.ChunkLen]int64) (atMS int64) {
	halfLifeMS := l.published.HalfLife.Milliseconds() + 1
	for i, peak := range peaks {
		if peak != 0 {
			atMS = max(atMS, times[i]+halfLifeMS*int64(bits.Len64(uint64(peak))), 1)
		}
	}
	return atMS
}
