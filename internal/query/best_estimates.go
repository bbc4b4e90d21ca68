package query

import "math"

// Reading short ranges from the agents is dear in a crowd, so a best query estimates its candidates
// from the layers, and measures one only when it comes to the top. Every score in an answer is measured.
// The bounds are in the units of evaluator.work.
const (
	// The places round agents show what the layers cannot, so they are measured at once: as many as
	// leastOnSources pays for, and all of them if that looks like costing no more than mostOnSources.
	leastOnSources, mostOnSources = 200, 2000
	// An estimate is raised by doubtShare of its size, so that close rivals are measured too. Those that
	// are left are lowered by as much each time that measuring has cost doubtWork.
	doubtShare = 0.1
	doubtWork  = 150
	// climbWork is what one climb may spend.
	climbWork = 400
)

// isEstimate reports whether a candidate's first scores came from the layers alone.
func (sf *spotFinder) isEstimate(index int32) bool {
	i := int(index) - len(sf.nodes)
	return sf.estimates && i != 0 && (i < sf.firstOfSources || i >= sf.endOfMeasured)
}

// measureSources measures the asker's own place, and those round agents.
func (sf *spotFinder) measureSources() {
	sf.rescore(int32(len(sf.nodes)))
	began, all := sf.eval.work(), len(sf.places)-sf.firstOfSources
	for sf.endOfMeasured = sf.firstOfSources; sf.endOfMeasured < len(sf.places); sf.endOfMeasured++ {
		if spent := sf.eval.work() - began; spent > leastOnSources && spent*all > mostOnSources*(sf.endOfMeasured-sf.firstOfSources) {
			sf.peaks = false
			break
		}
		sf.rescore(int32(len(sf.nodes) + sf.endOfMeasured))
	}
	sf.doubted = 0
}

func (sf *spotFinder) rescore(index int32) {
	for outcome := range sf.outcomes() {
		sf.scores[outcome][index] = sf.scoreAt(sf.spotOf(index), outcome)
	}
}

// measure returns a candidate as it is without any estimate.
func (sf *spotFinder) measure(c candidate) candidate {
	if c.stage != estimated {
		return c
	}
	before := sf.eval.work()
	sf.rescore(c.index)
	sf.doubted += sf.eval.work() - before
	return sf.bound(c.index)
}

// doubtEstimates lowers the estimates in the heap, if enough has been spent on those before them.
func (sf *spotFinder) doubtEstimates() {
	if sf.doubted < doubtWork {
		return
	}
	sf.doubted = 0
	for i := range sf.heap {
		if c := &sf.heap[i]; c.stage == estimated {
			c.merit -= float64(doubtShare * math.Abs(c.merit))
		}
	}
	sf.heapify()
}
