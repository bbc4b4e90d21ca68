package msg

// Limits on a query's own formula and search. A query past one is refused with
// CodeLimit.
const (
	MaxRadiusMetres = 1000 // a BestQuery's radius, and that of interest()
	MaxClearMetres  = 10   // a BestQuery's clearance
	MaxSpots        = 256  // a BestQuery's count
	MaxNamed        = 32   // points and agents named in one Asker
	MaxContributors = 32   // agents listed for one term of an ExplainAnswer
)

// A BestQuery asks where to stand: the spots within walking distance Radius
// at which a formula is highest. The candidates are the asker's own place, the
// nodes that it can reach, and places between them where the formula has finer
// detail. Ties go to the nearest.
type BestQuery struct {
	Fresh
	Asker
	Formula string `msgpack:"formula" json:"formula"`
	// At is where the asker is. Nil means where the asking agent stands.
	At     *Point  `msgpack:"at,omitempty" json:"at,omitempty"`
	Radius float64 `msgpack:"radius" json:"radius"`
	Lowest bool    `msgpack:"lowest,omitempty" json:"lowest,omitempty"`
	// MinScore is the least score that a spot may have. Without it, a spot that
	// scores nothing never follows one that scores something.
	MinScore *float64 `msgpack:"min_score,omitempty" json:"min_score,omitempty"`
	// Up to Count spots are returned (0 means 1), at least Apart from each other.
	Count int     `msgpack:"count,omitempty" json:"count,omitempty"`
	Apart float64 `msgpack:"apart,omitempty" json:"apart,omitempty"`
	// Clearance is how far a spot must be from the mesh's edge and shut gates.
	// Nil means 0.3 m, less the margin that the navmesh was eroded by.
	Clearance *float64 `msgpack:"clearance,omitempty" json:"clearance,omitempty"`
	// Margin is by how much a spot must beat the asker's own place.
	Margin float64 `msgpack:"margin,omitempty" json:"margin,omitempty"`
	// Random picks by Seed among the spots that score within Within of the best.
	Random bool    `msgpack:"random,omitempty" json:"random,omitempty"`
	Within float64 `msgpack:"within,omitempty" json:"within,omitempty"`
	Seed   uint64  `msgpack:"seed,omitempty" json:"seed,omitempty"`
	// Claim, if above 0, takes the first spot: later queries of the batch that
	// also claim get no spot nearer to it than the larger of the two claims.
	Claim float64 `msgpack:"claim,omitempty" json:"claim,omitempty"`
	// Hold makes the claim outlast the call. It then stands against the held claims
	// of its group, from any caller, and not against the batch's other claims.
	Hold *Hold `msgpack:"hold,omitempty" json:"hold,omitempty"`
	// Route names a route whose links, areas and radius limit where the asker can go.
	// Without one it can use every link and area.
	Route string `msgpack:"route,omitempty" json:"route,omitempty"`
	// Path asks for the way to the first spot too, priced by Route or Avoid.
	Path  bool   `msgpack:"path,omitempty" json:"path,omitempty"`
	Avoid string `msgpack:"avoid,omitempty" json:"avoid,omitempty"`
}

// A Spot is a place to stand and the formula's value there.
type Spot struct {
	At    Point   `msgpack:"at" json:"at"`
	Score float64 `msgpack:"score" json:"score"`
	// Distance is the walking distance from the asker.
	Distance float64 `msgpack:"distance" json:"distance"`
}

// A BestStatus says what a BestQuery found.
type BestStatus string

// The statuses.
const (
	BestFound BestStatus = "found" // the first spot is somewhere else
	BestStay  BestStatus = "stay"  // the first spot is the asker's own place
	// BestNone says that nothing scores: the highest was asked for and the formula is 0 at
	// every free place in reach. The one spot is then the nearest unclaimed, which is the asker's
	// own place if it can be. If all are claimed, or none has the MinScore, there is no spot.
	BestNone BestStatus = "none"
)

// A BestAnswer answers a BestQuery, best spot first.
type BestAnswer struct {
	Stamp
	Status BestStatus `msgpack:"status" json:"status"`
	Spots  []Spot     `msgpack:"spots" json:"spots"`
	// Held says what became of the query's Hold. It is empty if no spot is held.
	Held Held `msgpack:"held,omitempty" json:"held,omitempty"`
	// Path leads to the first spot, if the query asked for it.
	Path *PathAnswer `msgpack:"path,omitempty" json:"path,omitempty"`
}

// An ExplainQuery asks why a formula has the value it has at a point.
type ExplainQuery struct {
	SampleQuery
	// Top is the most agents to list for each term. Zero means 5.
	Top int `msgpack:"top,omitempty" json:"top,omitempty"`
}

// An ExplainAnswer answers an ExplainQuery.
type ExplainAnswer struct {
	Stamp
	Value float64 `msgpack:"value" json:"value"`
	// Terms has the formula's own terms, then those of the named maps it reads.
	Terms []Term `msgpack:"terms" json:"terms"`
}

// A Term is one leaf of a formula, such as threat(enemies), at one point.
type Term struct {
	Term string `msgpack:"term" json:"term"`
	// In is the named map whose formula has the term; empty for the query's own.
	In    string  `msgpack:"in,omitempty" json:"in,omitempty"`
	Value float64 `msgpack:"value" json:"value"`
	// Contributors counts the agents that add to the value, and Agents lists
	// those that add most, the largest first.
	Contributors int            `msgpack:"contributors,omitempty" json:"contributors,omitempty"`
	Agents       []Contribution `msgpack:"agents,omitempty" json:"agents,omitempty"`
}

// A Contribution is what one agent adds to a Term.
type Contribution struct {
	ID    AgentID `msgpack:"id" json:"id"`
	Value float64 `msgpack:"value" json:"value"`
}
