package libkehai

import "github.com/kehai-mesh/kehai/pkg/msg"

// The generator reads this file with pkg/msg, so these types and their comments are in every native SDK.

// ConnectOptions say how to reach a world of a cluster. Only World is required.
type ConnectOptions struct {
	// URL is the NATS server, or several with commas between. Empty means nats://127.0.0.1:4222.
	URL   string
	World string
	// Instance, if set, connects straight to that instance of the world.
	Instance string
	// TimeoutMS bounds each call, retries included. Zero means 10 s.
	TimeoutMS int64
	// AbsentTimeoutMS ends a call early once NATS has said for that long that no service is
	// listening. Zero means never, which rides out restarts.
	AbsentTimeoutMS int64
	// MaxAgeMS is the oldest tick that may answer a query that sets no limit of its own. Zero means any.
	MaxAgeMS float64
	// User and Password, Token, or CredsFile, which holds a JWT and a seed, let the client into NATS.
	User, Password, Token, CredsFile string
	// CAFile has the authorities to trust, and CertFile and KeyFile the client's own certificate. Each turns TLS on.
	CAFile, CertFile, KeyFile string
}

// EngineOptions say what world to run in this process. With a level alone, it has paths and no influence.
type EngineOptions struct {
	// WorldFile is the path of a world file.
	WorldFile string
	// LevelFile is the path of a level, in place of any that the world file names.
	LevelFile string
	// WorldText and LevelBytes are the contents of those files, for a game that keeps them in its own archives.
	WorldText  string
	LevelBytes []byte
	// CacheMB bounds the world's agent maps, and again those that its instances share. Zero means 512 MiB.
	CacheMB int
	// ManualClock stops the world's time until the game advances it. The same calls then give the same positions.
	ManualClock bool
	// Blocking runs each call on the caller's thread, but for those that wait or reload. That saves two switches of thread.
	Blocking bool
}

// A Replacement is a world file and a level, in memory.
type Replacement struct {
	WorldText  string
	LevelBytes []byte
}

// A FrameRequest asks for the frame that follows a Bookmark.
type FrameRequest struct {
	Since msg.Bookmark
	Query msg.FrameQuery
}

// FollowOptions say when a follower asks again. A field that is not above zero takes its default.
type FollowOptions struct {
	// Moved is how far the target may move, or the NPC stray from its path, before the path is replaced. The default is 1 m.
	Moved float64
	// Risen is the share by which the cost of the rest of a path may rise. The default is 0.2.
	Risen float64
	// RecheckMS is the least time between checks of a path for its cost and for shut gates. By default every refresh checks.
	RecheckMS int64
	// Arrive is how close to a waypoint counts as being there. The default is 0.25 m.
	Arrive float64
}

// A FollowQuery says how an NPC's paths are priced. Its steps supply their ends.
type FollowQuery struct {
	NPC   msg.AgentID
	Query msg.PathQuery
}

// A StepQuery says where an NPC and its target are.
type StepQuery struct {
	NPC        msg.AgentID
	At, Target msg.Point
}

// A Step is what an NPC should do next.
type Step struct {
	// To is the waypoint to head for. With no path to follow, it is where the NPC is.
	To msg.Point
	// Link is the link to cross to get there. A walk has none.
	Link *msg.PathLink
	// Status is that of the path, and is unset while there is none.
	Status msg.PathStatus
	// Done says that the NPC is at the end of a path to where its target is now.
	Done bool
	// Error is why the latest query for this NPC was refused, if it was.
	Error *msg.Error
}

// A FollowedPath is an NPC's whole path, and the segment of it that the NPC is on.
type FollowedPath struct {
	Path    msg.PathAnswer
	Segment int
}

// LinkChanges are the links that came and went between two polls.
type LinkChanges struct {
	Tick       msg.Tick
	Came, Went []msg.Link
	// NewLevel says that the level file has been replaced. Unless the query asks for all links, Came and Went
	// are then the differences from the new file.
	NewLevel bool
}
