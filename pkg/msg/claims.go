package msg

// Limits on held claims. A query past one is refused with CodeLimit.
const (
	MaxHoldMS      = 3_600_000 // a Hold's TTLMS
	MaxHoldName    = 64        // bytes of a Hold's Key, Group or Follow
	MaxGroupClaims = 512       // held in one group
	MaxHeldClaims  = 262_144   // held in one world
)

// DefaultHoldMS is how long a claim is held if its Hold does not say.
const DefaultHoldMS = 5000

// A Hold keeps a BestQuery's claim after the call. Asking again with the same key renews it.
//
// The leading coordinator keeps held claims in memory. A new leader starts with none, so a
// spot can be given twice until its holder has asked again.
type Hold struct {
	// Key names the holder within the group. A holder has one claim, which never blocks it.
	Key string `msgpack:"key" json:"key"`
	// Group names the claims that keep apart from each other, such as those of one fight.
	Group string `msgpack:"group,omitempty" json:"group,omitempty"`
	// TTLMS is how long the claim lasts unless it is renewed. Zero means DefaultHoldMS.
	TTLMS int64 `msgpack:"ttl_ms,omitempty" json:"ttl_ms,omitempty"`
	// Follow is a name from the query's Agents or Points, with which the claim moves. Within a
	// group, a point's name must always stand for the same thing.
	Follow string `msgpack:"follow,omitempty" json:"follow,omitempty"`
	// Slack is by how much the held spot may score worse than the best, and be kept.
	// Nil means a fifth of the best score.
	Slack *float64 `msgpack:"slack,omitempty" json:"slack,omitempty"`
}

// Held says how a holder came by its spot.
type Held string

// The ways.
const (
	HeldNew  Held = "new"  // it had none, or has changed it
	HeldKept Held = "kept" // it is the one that it had, moved with what it follows
)

// A ReleaseQuery ends a held claim.
type ReleaseQuery struct {
	Fresh
	Key   string `msgpack:"key" json:"key"`
	Group string `msgpack:"group,omitempty" json:"group,omitempty"`
}

// A ReleaseAnswer answers a ReleaseQuery. It is no error if there was no such claim.
type ReleaseAnswer struct {
	Stamp
}
