package loadtest

import (
	"context"
	"fmt"
)

// A search ends when what held and what didn't are within a twentieth of each
// other, or after maxTrials.
const (
	searchPrecision = 20
	maxTrials       = 24
)

// A Trial is one run of a search.
type Trial struct {
	Agents      int     `json:"agents"`
	TickRate    float64 `json:"tick_rate"`
	LatePercent float64 `json:"late_percent"`
	TickMS      Latency `json:"tick_ms"`
	VisibleMS   Latency `json:"visible_ms"`
	// Failures say why it didn't hold. There are none if it did.
	Failures []string `json:"failures"`
}

// Search finds the most agents, up to most, with which a run holds the tick
// rate and breaks no threshold. From first it doubles, then halves the gap. It
// returns the best run with all the Trials, or the last run, failed, if none held.
func Search(ctx context.Context, first, most int, run func(ctx context.Context, npcs int) (*Result, error)) (*Result, error) {
	var best, last *Result
	var trials []Trial
	held, failed := 0, 0
	for npcs := min(first, most); len(trials) < maxTrials; {
		var err error
		if last, err = run(ctx, npcs); err != nil {
			return nil, fmt.Errorf("with %d agents: %w", npcs, err)
		}
		last.Failures = append(last.Failures, last.Shortfalls()...)
		trials = append(trials, Trial{
			Agents: npcs, TickRate: last.TickRate, LatePercent: last.LatePercent,
			TickMS: last.TickMS, VisibleMS: last.VisibleMS, Failures: last.Failures,
		})
		if len(last.Failures) == 0 {
			best, held = last, npcs
		} else {
			failed = npcs
		}
		if held == most || failed > 0 && failed-held <= max(1, held/searchPrecision) {
			break
		}
		if npcs = (held + failed) / 2; failed == 0 {
			npcs = min(2*held, most)
		}
	}
	if best == nil {
		best = last
	}
	if held == most {
		best.Notes = append(best.Notes, fmt.Sprintf("the search stopped at its bound of %d agents; more may hold", most))
	}
	best.Trials = trials
	return best, nil
}
