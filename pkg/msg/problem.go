package msg

// A Problem is something that is wrong with a world, for as long as it lasts.
type Problem struct {
	Code ProblemCode `msgpack:"code" json:"code"`
	// Member is the service that reports it, if one does.
	Member  string `msgpack:"member,omitempty" json:"member,omitempty"`
	Message string `msgpack:"message" json:"message"`
}

// A ProblemCode names a kind of Problem. Codes are stable; messages may change.
type ProblemCode string

// The kinds of Problem.
const (
	ProblemUpdatesHeld      ProblemCode = "updates_held"       // updates have waited for over a second
	ProblemReloading        ProblemCode = "reloading"          // a new world file or level has been waiting for its maps
	ProblemWorldFileRefused ProblemCode = "world_file_refused" // a coordinator's file is bad, and the one before stays
	ProblemWorldFileDiffers ProblemCode = "world_file_differs" // a standby's file or level is not the one in use
	ProblemRedis            ProblemCode = "redis"              // a service cannot read or write the world in Redis
	ProblemOtherRedis       ProblemCode = "other_redis"        // a service's Redis is not the leader's
	ProblemStateNotSaved    ProblemCode = "state_not_saved"    // a coordinator cannot write its state file
	ProblemStateLost        ProblemCode = "state_lost"         // acknowledged changes may have been lost, within the last hour
)
