package msg

// Limits on watches.
const (
	MaxWatches         = 1 << 16  // of one client
	MaxWatchBytes      = 16 << 10 // the Bytes of one
	MaxTotalWatchBytes = 32 << 20 // and of a client's
	MaxWatchCount      = 1024     // agents in one watch
	MaxWatchedAgents   = 1 << 20  // agents in all of a client's watches
	MaxLingerMS        = 3_600_000
)

// The defaults of a Watch.
const (
	DefaultWatchCount  = 256
	DefaultMarginShare = 0.1 // of the Radius, or of the size of Above
	DefaultLingerMS    = 500
)

// A WatchID names a watch among those of one client, which chooses it. In JSON it is a string.
type WatchID uint64

// A Watch asks to be told when agents come within Radius and go, or else when a Formula rises above
// a value and falls back.
type Watch struct {
	ID WatchID `msgpack:"id" json:"id,string"`
	Asker
	// At is where to watch from. Nil means wherever the Asker's agent stands.
	At *Point `msgpack:"at,omitempty" json:"at,omitempty"`

	// Radius is the straight distance within which an agent enters. The Asker's own never does.
	Radius float64 `msgpack:"radius,omitempty" json:"radius,omitempty"`
	// Who is "enemies", "allies", a faction's name or "all", which is the default.
	Who string `msgpack:"who,omitempty" json:"who,omitempty"`
	// Visible keeps to agents that are in sight.
	Visible bool `msgpack:"visible,omitempty" json:"visible,omitempty"`
	// Cone keeps to agents within a cone that many degrees wide, round the facing of "me". Zero means all round.
	Cone float64 `msgpack:"cone,omitempty" json:"cone,omitempty"`
	// Count is the most agents that are in the watch at once. They keep their places, and the nearest
	// takes one that is free. Zero means DefaultWatchCount, and an EventFault while that is too few.
	Count int `msgpack:"count,omitempty" json:"count,omitempty"`
	// LingerMS is how long an agent stays that is in range, but out of sight or of the cone. Nil means DefaultLingerMS.
	LingerMS *float64 `msgpack:"linger_ms,omitempty" json:"linger_ms,omitempty"`

	// Formula makes the watch enter when its value is more than Above.
	Formula string  `msgpack:"formula,omitempty" json:"formula,omitempty"`
	Above   float64 `msgpack:"above,omitempty" json:"above,omitempty"`

	// Margin is how far past Radius an agent may go, or below Above the value may fall, before it
	// leaves. Nil means DefaultMarginShare of that.
	Margin *float64 `msgpack:"margin,omitempty" json:"margin,omitempty"`
}

// Bytes returns the size that the watch counts as, which is no less than it takes on the wire.
func (w *Watch) Bytes() int {
	const fixed, named = 256, 64
	n := fixed + len(w.Faction) + len(w.Who) + len(w.Formula)
	for name := range w.Points {
		n += named + len(name)
	}
	for name := range w.Agents {
		n += named + len(name)
	}
	for name := range w.Facings {
		n += named + len(name)
	}
	return n
}

// An EventKind says what happened to a watch.
type EventKind string

// The kinds of event. For one watch and agent, enters and leaves take turns.
const (
	EventEnter EventKind = "enter"
	EventLeave EventKind = "leave"
	EventFault EventKind = "fault" // the watch cannot do all that it asks for now, as Error says; it goes on trying
	EventClear EventKind = "clear" // the fault is over
)

// An Event is one change to a watch.
type Event struct {
	Kind  EventKind `json:"kind"`
	Watch WatchID   `json:"watch,string"`
	// Tick is that in which the change was seen.
	Tick Tick `json:"tick"`
	// Agent is who entered or left. It is 0 for a formula.
	Agent AgentID `json:"agent"`
	// Value is the distance of an agent that enters, or the formula's value if it could be read. Otherwise it is 0.
	Value float64 `json:"value"`
	Error *Error  `json:"error,omitempty"`
}

// Events is what has happened to a client's watches since it last asked.
type Events struct {
	// Events are in the order of their ticks.
	Events []Event `json:"events"`
	// Tick is the last in which every watch was looked at, and AgeMS is its age.
	Tick  Tick    `json:"tick"`
	AgeMS float64 `json:"age_ms"`
	// Stale says why, for as long as the watches cannot be kept current. They catch up by themselves.
	Stale *Error `json:"stale,omitempty"`
}

// A WatchQuery asks whether the world can keep a watch. It registers nothing.
type WatchQuery struct {
	Fresh
	Watch
}

// A WatchAnswer has an Error if the world cannot.
type WatchAnswer struct{ Stamp }

// An EventsRequest changes a group of watches on one pathfinder, and asks for its next events. One
// with no Group asks any pathfinder for its Host.
type EventsRequest struct {
	V int `msgpack:"v"`
	// Group must pass ValidName. Seq is 1 in the request that makes it, and then one more in each.
	Group string `msgpack:"group,omitempty"`
	Seq   uint64 `msgpack:"seq,omitempty"`
	// Set adds or replaces watches, and Drop removes them.
	Set  []WatchState `msgpack:"set,omitempty"`
	Drop []WatchID    `msgpack:"drop,omitempty"`
	// More says that changes follow, so the reply is to come at once and have no events.
	More bool `msgpack:"more,omitempty"`
	// MinTick is the last tick that the sender has had events of. Within Lineage, no earlier one is looked at.
	MinTick Tick   `msgpack:"min_tick,omitempty"`
	Lineage string `msgpack:"lineage,omitempty"`
}

// A WatchState is a watch, and what its client has been told of it.
type WatchState struct {
	Watch
	// Inside has a little-endian uint64 for each agent that has entered, ascending, or one 0 for a formula that has.
	Inside []byte `msgpack:"inside,omitempty"`
	Fault  Code   `msgpack:"fault,omitempty"`
}

// An EventsReply answers an EventsRequest.
type EventsReply struct {
	V     int    `msgpack:"v"`
	Error *Error `msgpack:"error,omitempty"`
	// Host names the pathfinder, for Subjects.Events.
	Host string `msgpack:"host,omitempty"`
	// Tick is that of the events, or 0 if no watch was looked at. Current says that all of them now have been.
	Tick     Tick    `msgpack:"tick,omitempty"`
	Current  bool    `msgpack:"current,omitempty"`
	Lineage  string  `msgpack:"lineage,omitempty"`
	AgeMS    float64 `msgpack:"age_ms,omitempty"`
	TickRate float64 `msgpack:"tick_rate,omitempty"`
	// Events are packed, and Faults has the Error of each EventFault among them.
	Events []byte  `msgpack:"events,omitempty"`
	Faults []Error `msgpack:"faults,omitempty"`
}
