package msg

// A Request is a batch of queries of one type.
type Request[Q any] struct {
	V int `msgpack:"v"`
	// TimeoutMS is how long the sender will wait. A request that has queued
	// for longer is dropped unanswered. Zero means 5,000.
	TimeoutMS int64 `msgpack:"timeout_ms,omitempty"`
	Queries   []Q   `msgpack:"queries"`
}

// A Response has one answer for each query of a Request, in order, or an Error
// that refuses them all. If they don't fit in one message, it has the answers
// to the first queries only, and the sender asks for the rest again.
type Response[A any] struct {
	V       int    `msgpack:"v"`
	Error   *Error `msgpack:"error,omitempty"`
	Answers []A    `msgpack:"answers,omitempty"`
}

// Fresh says how recent the tick that answers a query must be.
type Fresh struct {
	// MinTick makes the query wait for that tick, or fail with CodeNotReady.
	MinTick Tick `msgpack:"min_tick,omitempty" json:"min_tick,omitempty"`
	// MaxAgeMS fails the query with CodeTooOld if the newest tick is older.
	MaxAgeMS float64 `msgpack:"max_age_ms,omitempty" json:"max_age_ms,omitempty"`
}

// Freshness returns f. Through it, code can read the Fresh of any query.
func (f Fresh) Freshness() Fresh { return f }

// An Asker says for whom a formula is read: an agent, which has a faction, a
// place and maps of its own, or just a faction.
type Asker struct {
	Agent   *AgentID `msgpack:"agent,omitempty" json:"agent,omitempty"`
	Faction string   `msgpack:"faction,omitempty" json:"faction,omitempty"`
	// Points and Agents give names that the formula can use.
	Points map[string]Point   `msgpack:"points,omitempty" json:"points,omitempty"`
	Agents map[string]AgentID `msgpack:"agents,omitempty" json:"agents,omitempty"`
	// Facings turns a named point, or "me", for cone(). It is in degrees. Without
	// an entry an agent has its own facing, and a point has facing 0.
	Facings map[string]float64 `msgpack:"facings,omitempty" json:"facings,omitempty"`
}

// A Stamp is the part that all answers share.
type Stamp struct {
	// Tick is the one committed tick that the whole answer comes from.
	Tick Tick `msgpack:"tick" json:"tick"`
	// AgeMS is the time since that tick was made, or since the oldest update that it lacks was due.
	AgeMS float64 `msgpack:"age_ms" json:"age_ms"`
	// Snapped says that a point of the query had to be moved onto the mesh.
	Snapped bool `msgpack:"snapped" json:"snapped"`
	// Error refuses this query alone.
	Error *Error `msgpack:"error,omitempty" json:"error,omitempty"`
}

// Stamped returns s. Through it, code can reach the Stamp of any answer.
func (s *Stamp) Stamped() *Stamp { return s }

// An Answer is a pointer to one of the answer types, for generic code.
type Answer[A any] interface {
	*A
	Stamped() *Stamp
}

// A SampleQuery asks for a formula's value at a point.
type SampleQuery struct {
	Fresh
	Asker
	Formula string `msgpack:"formula" json:"formula"`
	// At is the point. Nil means where the asking agent stands.
	At *Point `msgpack:"at,omitempty" json:"at,omitempty"`
}

// A SampleAnswer answers a SampleQuery.
type SampleAnswer struct {
	Stamp
	Value float64 `msgpack:"value" json:"value"`
}

// An AgentsQuery asks for one page of a world's agents.
type AgentsQuery struct {
	Fresh
	// Cursor is 0 for the first page, and then the previous answer's Next.
	Cursor int `msgpack:"cursor,omitempty" json:"cursor,omitempty"`
}

// An AgentsAnswer is one page of agents. An agent that stays in the world
// while the pages are read is on exactly one of them.
type AgentsAnswer struct {
	Stamp
	Agents []Agent `msgpack:"agents" json:"agents"`
	// Next is the cursor of the next page, or 0 after the last.
	Next int `msgpack:"next" json:"next"`
}
