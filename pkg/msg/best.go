package msg

// A BestQuery asks where to stand: the spots within walking distance Radius
// at which a formula is highest.
type BestQuery struct {
	Fresh
	Asker
	Formula string `msgpack:"formula" json:"formula"`
	// At is where the asker is. Nil means where the asking agent stands.
	At     *Point  `msgpack:"at,omitempty" json:"at,omitempty"`
	Radius float64 `msgpack:"radius" json:"radius"`
	Lowest bool    `msgpack:"lowest,omitempty" json:"lowest,omitempty"`
	// Count spots are returned (0 means 1), at least Apart from each other.
	Count int     `msgpack:"count,omitempty" json:"count,omitempty"`
	Apart float64 `msgpack:"apart,omitempty" json:"apart,omitempty"`
}

// A Spot is a place to stand and the formula's value there.
type Spot struct {
	At    Point   `msgpack:"at" json:"at"`
	Score float64 `msgpack:"score" json:"score"`
}

// A BestAnswer answers a BestQuery, best spot first.
type BestAnswer struct {
	Stamp
	Spots []Spot `msgpack:"spots" json:"spots"`
}

// An ExplainQuery asks why a formula has the value it has at a point.
type ExplainQuery struct {
	SampleQuery
}

// An ExplainAnswer answers an ExplainQuery.
type ExplainAnswer struct {
	Stamp
	Value float64 `msgpack:"value" json:"value"`
}
