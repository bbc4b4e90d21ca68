// Code generated from pkg/msg by go test ./internal/tools/sdkgen -update. DO NOT EDIT.

package libkehai

import "github.com/kehai-mesh/kehai/pkg/msg"

// ABI is a hash of the C declarations.
const ABI = 0x8901e10e

const operationCount = 55

var (
	opConnect           = signature[ConnectOptions, uint64]{0, inputOf(readConnectOptions), 1, outputOf(writePlain[uint64])}
	opOpen              = signature[EngineOptions, uint64]{1, inputOf(readEngineOptions), 1, outputOf(writePlain[uint64])}
	opClose             = signature[nothing, nothing]{2, nil, 0, nil}
	opWorldUpsert       = signature[msg.Agent, msg.Ack]{3, nil, 2, outputOf(writeAck)}
	opWorldClaim        = signature[msg.Agent, msg.Ack]{4, nil, 2, outputOf(writeAck)}
	opWorldPut          = signature[msg.Agent, msg.Ack]{5, nil, 2, outputOf(writeAck)}
	opWorldRemove       = signature[msg.AgentID, msg.Ack]{6, inputOf(readPlain[msg.AgentID]), 2, outputOf(writeAck)}
	opWorldOrder        = signature[msg.Order, msg.Ack]{7, inputOf(readOrder), 2, outputOf(writeAck)}
	opWorldSetGates     = signature[msg.GateChange, msg.Ack]{8, inputOf(readGateChange), 2, outputOf(writeAck)}
	opWorldSetObstacles = signature[msg.ObstacleChange, msg.Ack]{9, inputOf(readObstacleChange), 2, outputOf(writeAck)}
	opWorldSetPatches   = signature[msg.PatchChange, msg.Ack]{10, inputOf(readPatchChange), 2, outputOf(writeAck)}
	opWorldPollFrame    = signature[FrameRequest, msg.Frame]{11, inputOf(readFrameRequest), 3, outputOf(writeFrame)}
	opWorldWaitFrame    = signature[FrameRequest, msg.Frame]{12, inputOf(readFrameRequest), 3, outputOf(writeFrame)}
	opWorldSample       = signature[msg.SampleQuery, msg.SampleAnswer]{13, inputOf(readSampleQuery), 4, outputOf(writeSampleAnswer)}
	opWorldPath         = signature[msg.PathQuery, msg.PathAnswer]{14, inputOf(readPathQuery), 5, outputOf(writePathAnswer)}
	opWorldBest         = signature[msg.BestQuery, msg.BestAnswer]{15, inputOf(readBestQuery), 6, outputOf(writeBestAnswer)}
	opWorldRelease      = signature[msg.ReleaseQuery, msg.ReleaseAnswer]{16, inputOf(readReleaseQuery), 7, outputOf(writeReleaseAnswer)}
	opWorldExplain      = signature[msg.ExplainQuery, msg.ExplainAnswer]{17, inputOf(readExplainQuery), 8, outputOf(writeExplainAnswer)}
	opWorldNearest      = signature[msg.NearestQuery, msg.NearestAnswer]{18, inputOf(readNearestQuery), 9, outputOf(writeNearestAnswer)}
	opWorldRay          = signature[msg.RayQuery, msg.RayAnswer]{19, inputOf(readRayQuery), 10, outputOf(writeRayAnswer)}
	opWorldSlide        = signature[msg.SlideQuery, msg.SlideAnswer]{20, inputOf(readSlideQuery), 11, outputOf(writeSlideAnswer)}
	opWorldRandom       = signature[msg.RandomQuery, msg.RandomAnswer]{21, inputOf(readRandomQuery), 12, outputOf(writeRandomAnswer)}
	opWorldNearby       = signature[msg.NearbyQuery, msg.NearbyAnswer]{22, inputOf(readNearbyQuery), 13, outputOf(writeNearbyAnswer)}
	opWorldLinks        = signature[msg.LinksQuery, msg.LinksAnswer]{23, inputOf(readLinksQuery), 14, outputOf(writeLinksAnswer)}
	opWorldLevel        = signature[msg.LevelQuery, msg.LevelAnswer]{24, inputOf(readLevelQuery), 15, outputOf(writeLevelAnswer)}
	opWorldListLinks    = signature[msg.LinksQuery, msg.LinksAnswer]{25, inputOf(readLinksQuery), 14, outputOf(writeLinksAnswer)}
	opWorldRandomPoints = signature[msg.RandomQuery, msg.RandomAnswer]{26, inputOf(readRandomQuery), 12, outputOf(writeRandomAnswer)}
	opWorldFetchLevel   = signature[msg.Fresh, uint8]{27, inputOf(readFresh), 16, outputOf(writePlain[uint8])}
	opWorldStatus       = signature[msg.Fresh, msg.Status]{28, inputOf(readFresh), 17, outputOf(writeStatus)}
	opWorldAgents       = signature[nothing, msg.Agent]{29, nil, 18, outputOf(writeAgent)}
	opWorldObstacles    = signature[string, msg.Obstacle]{30, inputOf(readText), 19, outputOf(writeObstacle)}
	opWorldPatches      = signature[string, msg.Patch]{31, inputOf(readText), 20, outputOf(writePatch)}
	opWorldWatch        = signature[msg.Watch, msg.Ack]{32, inputOf(readWatch), 2, outputOf(writeAck)}
	opWorldUnwatch      = signature[msg.WatchID, nothing]{33, inputOf(readPlain[msg.WatchID]), 0, nil}
	opWorldPollEvents   = signature[nothing, msg.Events]{34, nil, 21, outputOf(writeEvents)}
	opWorldWaitEvents   = signature[nothing, msg.Events]{35, nil, 21, outputOf(writeEvents)}
	opWorldSetInstances = signature[msg.InstanceChange, msg.Ack]{36, inputOf(readInstanceChange), 2, outputOf(writeAck)}
	opWorldInstances    = signature[string, msg.Instance]{37, inputOf(readText), 22, outputOf(writeInstance)}
	opWorldInstance     = signature[string, uint64]{38, inputOf(readText), 1, outputOf(writePlain[uint64])}
	opWorldPollRestores = signature[nothing, msg.Restore]{39, nil, 23, outputOf(writeRestore)}
	opWorldPollTicks    = signature[nothing, msg.TickReport]{40, nil, 24, outputOf(writeTickReport)}
	opWorldAdvance      = signature[float64, nothing]{41, inputOf(readPlain[float64]), 0, nil}
	opWorldReload       = signature[nothing, msg.Tick]{42, nil, 25, outputOf(writePlain[msg.Tick])}
	opWorldReplace      = signature[Replacement, msg.Tick]{43, inputOf(readReplacement), 25, outputOf(writePlain[msg.Tick])}
	opWorldFollower     = signature[FollowOptions, uint64]{44, inputOf(readFollowOptions), 26, outputOf(writePlain[uint64])}
	opFollowerFollow    = signature[FollowQuery, nothing]{45, inputOf(readFollowQuery), 0, nil}
	opFollowerForget    = signature[msg.AgentID, nothing]{46, inputOf(readPlain[msg.AgentID]), 0, nil}
	opFollowerStep      = signature[StepQuery, Step]{47, inputOf(readStepQuery), 27, outputOf(writeStep)}
	opFollowerRefresh   = signature[nothing, int]{48, nil, 28, outputOf(writeInt)}
	opFollowerPath      = signature[msg.AgentID, FollowedPath]{49, inputOf(readPlain[msg.AgentID]), 29, outputOf(writeFollowedPath)}
	opWorldLinkWatcher  = signature[msg.LinksQuery, uint64]{50, inputOf(readLinksQuery), 30, outputOf(writePlain[uint64])}
	opLinkWatcherPoll   = signature[msg.Fresh, LinkChanges]{51, inputOf(readFresh), 31, outputOf(writeLinkChanges)}
	opOpenQueue         = signature[nothing, uint64]{52, nil, 32, outputOf(writePlain[uint64])}
	opQueueAdd          = signature[uint64, nothing]{53, inputOf(readPlain[uint64]), 0, nil}
	opQueueWait         = signature[nothing, uint64]{54, nil, 33, outputOf(writePlain[uint64])}

	textsOfCode        = []msg.Code{"", "invalid", "version", "limit", "unknown_name", "unknown_agent", "no_instance", "bad_formula", "off_mesh", "inside", "not_ready", "too_old", "overloaded", "unavailable", "stale", "unknown_owner", "not_owner", "conflict"}
	textsOfBlocks      = []msg.Blocks{"", "walk", "sight"}
	textsOfPathStatus  = []msg.PathStatus{"", "complete", "partial", "over_budget", "off_mesh"}
	textsOfBestStatus  = []msg.BestStatus{"", "found", "stay", "none"}
	textsOfHeld        = []msg.Held{"", "new", "kept"}
	textsOfProblemCode = []msg.ProblemCode{"", "updates_held", "paths_held", "reloading", "world_file_refused", "world_file_differs", "instances", "redis", "other_redis", "state_not_saved", "state_lost", "no_leader", "no_propagator", "no_pathfinder"}
	textsOfRole        = []msg.Role{"", "leader", "standby", "propagator", "pathfinder"}
	textsOfEventKind   = []msg.EventKind{"", "enter", "leave", "fault", "clear"}
)

type cError struct {
	Code    int32
	Message *byte
	Held    bool
}

func writeError(a *arena, v *msg.Error) cError {
	return cError{writeEnum(textsOfCode, v.Code), writeText(a, &v.Message), v.Held}
}

type cConnectOptions struct {
	URL             *byte
	World           *byte
	Instance        *byte
	TimeoutMS       int64
	AbsentTimeoutMS int64
	MaxAgeMS        float64
	User            *byte
	Password        *byte
	Token           *byte
	CredsFile       *byte
	CAFile          *byte
	CertFile        *byte
	KeyFile         *byte
}

func readConnectOptions(r *reader, c *cConnectOptions) (v ConnectOptions) {
	v.URL, v.World, v.Instance, v.TimeoutMS, v.AbsentTimeoutMS, v.MaxAgeMS, v.User, v.Password, v.Token, v.CredsFile, v.CAFile, v.CertFile, v.KeyFile = readText(r, &c.URL), readText(r, &c.World), readText(r, &c.Instance), c.TimeoutMS, c.AbsentTimeoutMS, c.MaxAgeMS, readText(r, &c.User), readText(r, &c.Password), readText(r, &c.Token), readText(r, &c.CredsFile), readText(r, &c.CAFile), readText(r, &c.CertFile), readText(r, &c.KeyFile)
	return v
}

type cEngineOptions struct {
	WorldFile   *byte
	LevelFile   *byte
	WorldText   *byte
	LevelBytes  cList[uint8]
	CacheMB     int32
	ManualClock bool
	Blocking    bool
}

func readEngineOptions(r *reader, c *cEngineOptions) (v EngineOptions) {
	v.WorldFile, v.LevelFile, v.WorldText, v.LevelBytes, v.CacheMB, v.ManualClock, v.Blocking = readText(r, &c.WorldFile), readText(r, &c.LevelFile), readText(r, &c.WorldText), readPlainList(r, &c.LevelBytes), int(c.CacheMB), c.ManualClock, c.Blocking
	return v
}

type cAgent struct {
	ID       msg.AgentID
	At       msg.Point
	Faction  *byte
	Profile  *byte
	Strength cOptional[float64]
	Facing   float64
	TTLMS    int64
}

func writeAgent(a *arena, v *msg.Agent) cAgent {
	return cAgent{v.ID, v.At, writeText(a, &v.Faction), writeText(a, &v.Profile), writeOptional(v.Strength), v.Facing, v.TTL.Milliseconds()}
}

type cRowError struct {
	Row     int32
	Code    int32
	Message *byte
}

func writeRowError(a *arena, v *msg.RowError) cRowError {
	return cRowError{writeInt(a, &v.Row), writeEnum(textsOfCode, v.Code), writeText(a, &v.Message)}
}

type cAck struct {
	Tick     msg.Tick
	Accepted int32
	Refused  int32
	Errors   cList[cRowError]
	Warnings cList[cRowError]
	Inside   cList[msg.AgentID]
}

func writeAck(a *arena, v *msg.Ack) cAck {
	return cAck{v.Tick, writeInt(a, &v.Accepted), writeInt(a, &v.Refused), writeList(a, v.Errors, writeRowError), writeList(a, v.Warnings, writeRowError), writePlainList(a, &v.Inside)}
}

type cOrder struct {
	ID     msg.AgentID
	Kind   msg.OrderKind
	To     msg.Point
	Target msg.AgentID
	Points cList[msg.Point]
	Within float64
	Route  *byte
	Speed  float64
	Radius float64
	Tag    uint32
}

func readOrder(r *reader, c *cOrder) (v msg.Order) {
	v.ID, v.Kind, v.To, v.Target, v.Points, v.Within, v.Route, v.Speed, v.Radius, v.Tag = c.ID, c.Kind, c.To, c.Target, readPlainList(r, &c.Points), c.Within, readText(r, &c.Route), c.Speed, c.Radius, c.Tag
	return v
}

type cGateChange struct {
	Name   *byte
	Shut   bool
	Min    cOptional[msg.Point]
	Max    cOptional[msg.Point]
	Remove bool
	Yaw    float64
	Round  bool
	Blocks int32
	TTLMS  int64
	Owned  bool
	Claim  bool
}

func readGateChange(r *reader, c *cGateChange) (v msg.GateChange) {
	v.Name, v.Shut, v.Min, v.Max, v.Remove, v.Yaw, v.Round, v.Blocks, v.TTLMS, v.Owned, v.Claim = readText(r, &c.Name), c.Shut, readOptional(&c.Min), readOptional(&c.Max), c.Remove, c.Yaw, c.Round, readEnum(textsOfBlocks, c.Blocks), c.TTLMS, c.Owned, c.Claim
	return v
}

type cObstacleChange struct {
	Name   *byte
	Min    cOptional[msg.Point]
	Max    cOptional[msg.Point]
	Yaw    float64
	Round  bool
	Blocks int32
	TTLMS  int64
	Owned  bool
	Claim  bool
	Remove bool
}

func readObstacleChange(r *reader, c *cObstacleChange) (v msg.ObstacleChange) {
	v.Name, v.Min, v.Max, v.Yaw, v.Round, v.Blocks, v.TTLMS, v.Owned, v.Claim, v.Remove = readText(r, &c.Name), readOptional(&c.Min), readOptional(&c.Max), c.Yaw, c.Round, readEnum(textsOfBlocks, c.Blocks), c.TTLMS, c.Owned, c.Claim, c.Remove
	return v
}

type cPatchLink struct {
	From   msg.Point
	To     msg.Point
	Kind   *byte
	TwoWay bool
	Cost   float64
}

func readPatchLink(r *reader, c *cPatchLink) (v msg.PatchLink) {
	v.From, v.To, v.Kind, v.TwoWay, v.Cost = c.From, c.To, readText(r, &c.Kind), c.TwoWay, c.Cost
	return v
}

type cPatchChange struct {
	Name      *byte
	Vertices  cList[float64]
	Polygons  cList[cList[uint32]]
	Triangles cList[uint32]
	Areas     cList[*byte]
	Detail    cList[cList[uint32]]
	Links     cList[cPatchLink]
	Min       cOptional[msg.Point]
	Max       cOptional[msg.Point]
	Yaw       float64
	At        msg.Point
	TTLMS     int64
	Owned     bool
	Claim     bool
	Remove    bool
}

func readPatchChange(r *reader, c *cPatchChange) (v msg.PatchChange) {
	v.Name, v.Vertices, v.Polygons, v.Triangles, v.Areas, v.Detail, v.Links, v.Min, v.Max, v.Yaw, v.At, v.TTLMS, v.Owned, v.Claim, v.Remove = readText(r, &c.Name), readPlainList(r, &c.Vertices), readList(r, &c.Polygons, readPlainList[uint32]), readPlainList(r, &c.Triangles), readList(r, &c.Areas, readText), readList(r, &c.Detail, readPlainList[uint32]), readList(r, &c.Links, readPatchLink), readOptional(&c.Min), readOptional(&c.Max), c.Yaw, c.At, c.TTLMS, c.Owned, c.Claim, c.Remove
	return v
}

type cBookmark struct {
	Lineage *byte
	Tick    msg.Tick
	Event   uint64
}

func readBookmark(r *reader, c *cBookmark) (v msg.Bookmark) {
	v.Lineage, v.Tick, v.Event = readText(r, &c.Lineage), c.Tick, c.Event
	return v
}

type cFrameQuery struct {
	MinTick  msg.Tick
	MaxAgeMS float64
	Everyone bool
	All      bool
	Min      cOptional[msg.Point]
	Max      cOptional[msg.Point]
}

func readFrameQuery(r *reader, c *cFrameQuery) (v msg.FrameQuery) {
	v.MinTick, v.MaxAgeMS, v.Everyone, v.All, v.Min, v.Max = c.MinTick, c.MaxAgeMS, c.Everyone, c.All, readOptional(&c.Min), readOptional(&c.Max)
	return v
}

type cFrameRequest struct {
	Since cBookmark
	Query cFrameQuery
}

func readFrameRequest(r *reader, c *cFrameRequest) (v FrameRequest) {
	v.Since, v.Query = readBookmark(r, &c.Since), readFrameQuery(r, &c.Query)
	return v
}

type cMover struct {
	ID       msg.AgentID
	At       msg.Point
	Velocity [3]float32
	Facing   float32
	State    msg.MoverState
}

func writeMover(a *arena, v *msg.Mover) cMover {
	return cMover{v.ID, v.At, v.Velocity, v.Facing, v.State}
}

type cMoveEvent struct {
	Kind    msg.MoveKind
	Cause   msg.MoveCause
	Tick    msg.Tick
	Agent   msg.AgentID
	Tag     uint32
	At      msg.Point
	To      msg.Point
	Seconds float32
}

func writeMoveEvent(a *arena, v *msg.MoveEvent) cMoveEvent {
	return cMoveEvent{v.Kind, v.Cause, v.Tick, v.Agent, v.Tag, v.At, v.To, v.Seconds}
}

type cFrame struct {
	Lineage *byte
	Tick    msg.Tick
	Event   uint64
	AgeMS   float64
	Movers  cList[cMover]
	Events  cList[cMoveEvent]
	Missed  bool
}

func writeFrame(a *arena, v *msg.Frame) cFrame {
	return cFrame{writeText(a, &v.Lineage), v.Tick, v.Event, v.AgeMS, writeList(a, v.Movers, writeMover), writeList(a, v.Events, writeMoveEvent), v.Missed}
}

type cSampleQuery struct {
	MinTick  msg.Tick
	MaxAgeMS float64
	Agent    cOptional[msg.AgentID]
	Faction  *byte
	Points   cList[cNamed[msg.Point]]
	Agents   cList[cNamed[msg.AgentID]]
	Facings  cList[cNamed[float64]]
	Formula  *byte
	At       cOptional[msg.Point]
}

func readSampleQuery(r *reader, c *cSampleQuery) (v msg.SampleQuery) {
	v.MinTick, v.MaxAgeMS, v.Agent, v.Faction, v.Points, v.Agents, v.Facings, v.Formula, v.At = c.MinTick, c.MaxAgeMS, readOptional(&c.Agent), readText(r, &c.Faction), readMap(r, &c.Points), readMap(r, &c.Agents), readMap(r, &c.Facings), readText(r, &c.Formula), readOptional(&c.At)
	return v
}

type cSampleAnswer struct {
	Tick    msg.Tick
	AgeMS   float64
	Snapped bool
	Error   *cError
	Value   float64
}

func writeSampleAnswer(a *arena, v *msg.SampleAnswer) cSampleAnswer {
	return cSampleAnswer{v.Tick, v.AgeMS, v.Snapped, writePointer(a, v.Error, writeError), v.Value}
}

type cPathLink struct {
	Segment int32
	Kind    *byte
	ID      int32
	Back    bool
	From    msg.Point
	To      msg.Point
}

func readPathLink(r *reader, c *cPathLink) (v msg.PathLink) {
	v.Segment, v.Kind, v.ID, v.Back, v.From, v.To = int(c.Segment), readText(r, &c.Kind), int(c.ID), c.Back, c.From, c.To
	return v
}

func writePathLink(a *arena, v *msg.PathLink) cPathLink {
	return cPathLink{writeInt(a, &v.Segment), writeText(a, &v.Kind), writeInt(a, &v.ID), v.Back, v.From, v.To}
}

type cWaypoints struct {
	Points cList[msg.Point]
	Links  cList[cPathLink]
}

func readWaypoints(r *reader, c *cWaypoints) (v msg.Waypoints) {
	v.Points, v.Links = readPlainList(r, &c.Points), readList(r, &c.Links, readPathLink)
	return v
}

type cPathQuery struct {
	MinTick  msg.Tick
	MaxAgeMS float64
	Agent    cOptional[msg.AgentID]
	Faction  *byte
	Points   cList[cNamed[msg.Point]]
	Agents   cList[cNamed[msg.AgentID]]
	Facings  cList[cNamed[float64]]
	From     cOptional[msg.Point]
	To       msg.Point
	Avoid    *byte
	Route    *byte
	Budget   int32
	Or       cList[msg.Point]
	Within   float64
	Sight    bool
	Ground   bool
	Links    cList[*byte]
	OnLink   *cPathLink
	Costs    bool
	Along    *cWaypoints
}

func readPathQuery(r *reader, c *cPathQuery) (v msg.PathQuery) {
	v.MinTick, v.MaxAgeMS, v.Agent, v.Faction, v.Points, v.Agents, v.Facings, v.From, v.To, v.Avoid, v.Route, v.Budget, v.Or, v.Within, v.Sight, v.Ground, v.Links, v.OnLink, v.Costs, v.Along = c.MinTick, c.MaxAgeMS, readOptional(&c.Agent), readText(r, &c.Faction), readMap(r, &c.Points), readMap(r, &c.Agents), readMap(r, &c.Facings), readOptional(&c.From), c.To, readText(r, &c.Avoid), readText(r, &c.Route), int(c.Budget), readPlainList(r, &c.Or), c.Within, c.Sight, c.Ground, readList(r, &c.Links, readText), readPointer(r, c.OnLink, readPathLink), c.Costs, readPointer(r, c.Along, readWaypoints)
	return v
}

type cPathAnswer struct {
	Tick     msg.Tick
	AgeMS    float64
	Snapped  bool
	Error    *cError
	Status   int32
	Points   cList[msg.Point]
	Links    cList[cPathLink]
	Length   float64
	Cost     float64
	Exposure float64
	Goal     int32
	Costs    cList[float64]
	Metre    float64
	Micros   float64
}

func writePathAnswer(a *arena, v *msg.PathAnswer) cPathAnswer {
	return cPathAnswer{v.Tick, v.AgeMS, v.Snapped, writePointer(a, v.Error, writeError), writeEnum(textsOfPathStatus, v.Status), writePlainList(a, &v.Points), writeList(a, v.Links, writePathLink), v.Length, v.Cost, v.Exposure, writeInt(a, &v.Goal), writePlainList(a, &v.Costs), v.Metre, v.Micros}
}

type cHold struct {
	Key    *byte
	Group  *byte
	TTLMS  int64
	Follow *byte
	Slack  cOptional[float64]
}

func readHold(r *reader, c *cHold) (v msg.Hold) {
	v.Key, v.Group, v.TTLMS, v.Follow, v.Slack = readText(r, &c.Key), readText(r, &c.Group), c.TTLMS, readText(r, &c.Follow), readOptional(&c.Slack)
	return v
}

type cBestQuery struct {
	MinTick   msg.Tick
	MaxAgeMS  float64
	Agent     cOptional[msg.AgentID]
	Faction   *byte
	Points    cList[cNamed[msg.Point]]
	Agents    cList[cNamed[msg.AgentID]]
	Facings   cList[cNamed[float64]]
	Formula   *byte
	At        cOptional[msg.Point]
	Radius    float64
	Lowest    bool
	MinScore  cOptional[float64]
	Count     int32
	Apart     float64
	Clearance cOptional[float64]
	Margin    float64
	Random    bool
	Within    float64
	Seed      uint64
	Claim     float64
	Hold      *cHold
	Route     *byte
	Path      bool
	Avoid     *byte
}

func readBestQuery(r *reader, c *cBestQuery) (v msg.BestQuery) {
	v.MinTick, v.MaxAgeMS, v.Agent, v.Faction, v.Points, v.Agents, v.Facings, v.Formula, v.At, v.Radius, v.Lowest, v.MinScore, v.Count, v.Apart, v.Clearance, v.Margin, v.Random, v.Within, v.Seed, v.Claim, v.Hold, v.Route, v.Path, v.Avoid = c.MinTick, c.MaxAgeMS, readOptional(&c.Agent), readText(r, &c.Faction), readMap(r, &c.Points), readMap(r, &c.Agents), readMap(r, &c.Facings), readText(r, &c.Formula), readOptional(&c.At), c.Radius, c.Lowest, readOptional(&c.MinScore), int(c.Count), c.Apart, readOptional(&c.Clearance), c.Margin, c.Random, c.Within, c.Seed, c.Claim, readPointer(r, c.Hold, readHold), readText(r, &c.Route), c.Path, readText(r, &c.Avoid)
	return v
}

type cSpot struct {
	At       msg.Point
	Score    float64
	Distance float64
}

func writeSpot(a *arena, v *msg.Spot) cSpot {
	return cSpot{v.At, v.Score, v.Distance}
}

type cBestAnswer struct {
	Tick    msg.Tick
	AgeMS   float64
	Snapped bool
	Error   *cError
	Status  int32
	Spots   cList[cSpot]
	Held    int32
	Path    *cPathAnswer
}

func writeBestAnswer(a *arena, v *msg.BestAnswer) cBestAnswer {
	return cBestAnswer{v.Tick, v.AgeMS, v.Snapped, writePointer(a, v.Error, writeError), writeEnum(textsOfBestStatus, v.Status), writeList(a, v.Spots, writeSpot), writeEnum(textsOfHeld, v.Held), writePointer(a, v.Path, writePathAnswer)}
}

type cReleaseQuery struct {
	MinTick  msg.Tick
	MaxAgeMS float64
	Key      *byte
	Group    *byte
}

func readReleaseQuery(r *reader, c *cReleaseQuery) (v msg.ReleaseQuery) {
	v.MinTick, v.MaxAgeMS, v.Key, v.Group = c.MinTick, c.MaxAgeMS, readText(r, &c.Key), readText(r, &c.Group)
	return v
}

type cReleaseAnswer struct {
	Tick    msg.Tick
	AgeMS   float64
	Snapped bool
	Error   *cError
}

func writeReleaseAnswer(a *arena, v *msg.ReleaseAnswer) cReleaseAnswer {
	return cReleaseAnswer{v.Tick, v.AgeMS, v.Snapped, writePointer(a, v.Error, writeError)}
}

type cExplainQuery struct {
	MinTick  msg.Tick
	MaxAgeMS float64
	Agent    cOptional[msg.AgentID]
	Faction  *byte
	Points   cList[cNamed[msg.Point]]
	Agents   cList[cNamed[msg.AgentID]]
	Facings  cList[cNamed[float64]]
	Formula  *byte
	At       cOptional[msg.Point]
	Top      int32
}

func readExplainQuery(r *reader, c *cExplainQuery) (v msg.ExplainQuery) {
	v.MinTick, v.MaxAgeMS, v.Agent, v.Faction, v.Points, v.Agents, v.Facings, v.Formula, v.At, v.Top = c.MinTick, c.MaxAgeMS, readOptional(&c.Agent), readText(r, &c.Faction), readMap(r, &c.Points), readMap(r, &c.Agents), readMap(r, &c.Facings), readText(r, &c.Formula), readOptional(&c.At), int(c.Top)
	return v
}

type cContribution struct {
	ID    msg.AgentID
	Value float64
}

func writeContribution(a *arena, v *msg.Contribution) cContribution {
	return cContribution{v.ID, v.Value}
}

type cTerm struct {
	Term         *byte
	In           *byte
	Value        float64
	Contributors int32
	Agents       cList[cContribution]
}

func writeTerm(a *arena, v *msg.Term) cTerm {
	return cTerm{writeText(a, &v.Term), writeText(a, &v.In), v.Value, writeInt(a, &v.Contributors), writeList(a, v.Agents, writeContribution)}
}

type cExplainAnswer struct {
	Tick    msg.Tick
	AgeMS   float64
	Snapped bool
	Error   *cError
	Value   float64
	Terms   cList[cTerm]
}

func writeExplainAnswer(a *arena, v *msg.ExplainAnswer) cExplainAnswer {
	return cExplainAnswer{v.Tick, v.AgeMS, v.Snapped, writePointer(a, v.Error, writeError), v.Value, writeList(a, v.Terms, writeTerm)}
}

type cNearestQuery struct {
	MinTick  msg.Tick
	MaxAgeMS float64
	At       msg.Point
	Within   float64
	Route    *byte
}

func readNearestQuery(r *reader, c *cNearestQuery) (v msg.NearestQuery) {
	v.MinTick, v.MaxAgeMS, v.At, v.Within, v.Route = c.MinTick, c.MaxAgeMS, c.At, c.Within, readText(r, &c.Route)
	return v
}

type cNearestAnswer struct {
	Tick     msg.Tick
	AgeMS    float64
	Snapped  bool
	Error    *cError
	At       msg.Point
	Distance float64
	Area     *byte
}

func writeNearestAnswer(a *arena, v *msg.NearestAnswer) cNearestAnswer {
	return cNearestAnswer{v.Tick, v.AgeMS, v.Snapped, writePointer(a, v.Error, writeError), v.At, v.Distance, writeText(a, &v.Area)}
}

type cRayQuery struct {
	MinTick  msg.Tick
	MaxAgeMS float64
	From     msg.Point
	To       msg.Point
	Sight    bool
	Route    *byte
}

func readRayQuery(r *reader, c *cRayQuery) (v msg.RayQuery) {
	v.MinTick, v.MaxAgeMS, v.From, v.To, v.Sight, v.Route = c.MinTick, c.MaxAgeMS, c.From, c.To, c.Sight, readText(r, &c.Route)
	return v
}

type cRayAnswer struct {
	Tick    msg.Tick
	AgeMS   float64
	Snapped bool
	Error   *cError
	Clear   bool
	At      msg.Point
	Normal  msg.Point
}

func writeRayAnswer(a *arena, v *msg.RayAnswer) cRayAnswer {
	return cRayAnswer{v.Tick, v.AgeMS, v.Snapped, writePointer(a, v.Error, writeError), v.Clear, v.At, v.Normal}
}

type cSlideQuery struct {
	MinTick  msg.Tick
	MaxAgeMS float64
	From     msg.Point
	To       msg.Point
	Route    *byte
}

func readSlideQuery(r *reader, c *cSlideQuery) (v msg.SlideQuery) {
	v.MinTick, v.MaxAgeMS, v.From, v.To, v.Route = c.MinTick, c.MaxAgeMS, c.From, c.To, readText(r, &c.Route)
	return v
}

type cSlideAnswer struct {
	Tick    msg.Tick
	AgeMS   float64
	Snapped bool
	Error   *cError
	At      msg.Point
}

func writeSlideAnswer(a *arena, v *msg.SlideAnswer) cSlideAnswer {
	return cSlideAnswer{v.Tick, v.AgeMS, v.Snapped, writePointer(a, v.Error, writeError), v.At}
}

type cRandomQuery struct {
	MinTick  msg.Tick
	MaxAgeMS float64
	At       cOptional[msg.Point]
	Radius   float64
	Seed     uint64
	Count    int32
	Skip     int32
	Route    *byte
}

func readRandomQuery(r *reader, c *cRandomQuery) (v msg.RandomQuery) {
	v.MinTick, v.MaxAgeMS, v.At, v.Radius, v.Seed, v.Count, v.Skip, v.Route = c.MinTick, c.MaxAgeMS, readOptional(&c.At), c.Radius, c.Seed, int(c.Count), int(c.Skip), readText(r, &c.Route)
	return v
}

type cRandomAnswer struct {
	Tick    msg.Tick
	AgeMS   float64
	Snapped bool
	Error   *cError
	Points  cList[msg.Point]
}

func writeRandomAnswer(a *arena, v *msg.RandomAnswer) cRandomAnswer {
	return cRandomAnswer{v.Tick, v.AgeMS, v.Snapped, writePointer(a, v.Error, writeError), writePlainList(a, &v.Points)}
}

type cNearbyQuery struct {
	MinTick  msg.Tick
	MaxAgeMS float64
	Agent    cOptional[msg.AgentID]
	Faction  *byte
	Points   cList[cNamed[msg.Point]]
	Agents   cList[cNamed[msg.AgentID]]
	Facings  cList[cNamed[float64]]
	At       cOptional[msg.Point]
	Radius   float64
	Who      *byte
	Walk     bool
	Visible  bool
	Cone     float64
	Count    int32
	Route    *byte
}

func readNearbyQuery(r *reader, c *cNearbyQuery) (v msg.NearbyQuery) {
	v.MinTick, v.MaxAgeMS, v.Agent, v.Faction, v.Points, v.Agents, v.Facings, v.At, v.Radius, v.Who, v.Walk, v.Visible, v.Cone, v.Count, v.Route = c.MinTick, c.MaxAgeMS, readOptional(&c.Agent), readText(r, &c.Faction), readMap(r, &c.Points), readMap(r, &c.Agents), readMap(r, &c.Facings), readOptional(&c.At), c.Radius, readText(r, &c.Who), c.Walk, c.Visible, c.Cone, int(c.Count), readText(r, &c.Route)
	return v
}

type cNeighbour struct {
	ID       msg.AgentID
	At       msg.Point
	Distance float64
}

func writeNeighbour(a *arena, v *msg.Neighbour) cNeighbour {
	return cNeighbour{v.ID, v.At, v.Distance}
}

type cNearbyAnswer struct {
	Tick    msg.Tick
	AgeMS   float64
	Snapped bool
	Error   *cError
	Agents  cList[cNeighbour]
	More    bool
}

func writeNearbyAnswer(a *arena, v *msg.NearbyAnswer) cNearbyAnswer {
	return cNearbyAnswer{v.Tick, v.AgeMS, v.Snapped, writePointer(a, v.Error, writeError), writeList(a, v.Agents, writeNeighbour), v.More}
}

type cLink struct {
	From   msg.Point
	To     msg.Point
	Kind   *byte
	TwoWay bool
	Cost   float64
	ID     int32
}

func readLink(r *reader, c *cLink) (v msg.Link) {
	v.From, v.To, v.Kind, v.TwoWay, v.Cost, v.ID = c.From, c.To, readText(r, &c.Kind), c.TwoWay, c.Cost, int(c.ID)
	return v
}

func writeLink(a *arena, v *msg.Link) cLink {
	return cLink{v.From, v.To, writeText(a, &v.Kind), v.TwoWay, v.Cost, writeInt(a, &v.ID)}
}

type cLinksQuery struct {
	MinTick  msg.Tick
	MaxAgeMS float64
	Min      cOptional[msg.Point]
	Max      cOptional[msg.Point]
	Route    *byte
	All      bool
	Version  *byte
	After    *cLink
}

func readLinksQuery(r *reader, c *cLinksQuery) (v msg.LinksQuery) {
	v.MinTick, v.MaxAgeMS, v.Min, v.Max, v.Route, v.All, v.Version, v.After = c.MinTick, c.MaxAgeMS, readOptional(&c.Min), readOptional(&c.Max), readText(r, &c.Route), c.All, readText(r, &c.Version), readPointer(r, c.After, readLink)
	return v
}

type cLinksAnswer struct {
	Tick      msg.Tick
	AgeMS     float64
	Snapped   bool
	Error     *cError
	LevelHash *byte
	Version   *byte
	Unchanged bool
	Came      cList[cLink]
	Went      cList[cLink]
	Next      *cLink
}

func writeLinksAnswer(a *arena, v *msg.LinksAnswer) cLinksAnswer {
	return cLinksAnswer{v.Tick, v.AgeMS, v.Snapped, writePointer(a, v.Error, writeError), writeText(a, &v.LevelHash), writeText(a, &v.Version), v.Unchanged, writeList(a, v.Came, writeLink), writeList(a, v.Went, writeLink), writePointer(a, v.Next, writeLink)}
}

type cLevelQuery struct {
	MinTick  msg.Tick
	MaxAgeMS float64
	Offset   int64
}

func readLevelQuery(r *reader, c *cLevelQuery) (v msg.LevelQuery) {
	v.MinTick, v.MaxAgeMS, v.Offset = c.MinTick, c.MaxAgeMS, c.Offset
	return v
}

type cLevelAnswer struct {
	Tick      msg.Tick
	AgeMS     float64
	Snapped   bool
	Error     *cError
	LevelHash *byte
	Size      int64
	Data      cList[uint8]
}

func writeLevelAnswer(a *arena, v *msg.LevelAnswer) cLevelAnswer {
	return cLevelAnswer{v.Tick, v.AgeMS, v.Snapped, writePointer(a, v.Error, writeError), writeText(a, &v.LevelHash), v.Size, writePlainList(a, &v.Data)}
}

type cFresh struct {
	MinTick  msg.Tick
	MaxAgeMS float64
}

func readFresh(r *reader, c *cFresh) (v msg.Fresh) {
	v.MinTick, v.MaxAgeMS = c.MinTick, c.MaxAgeMS
	return v
}

type cGate struct {
	Name   *byte
	Min    msg.Point
	Max    msg.Point
	Shut   bool
	Yaw    float64
	Round  bool
	Blocks int32
	TTLMS  int64
	Owned  bool
	Claim  bool
}

func writeGate(a *arena, v *msg.Gate) cGate {
	return cGate{writeText(a, &v.Name), v.Min, v.Max, v.Shut, v.Yaw, v.Round, writeEnum(textsOfBlocks, v.Blocks), v.TTLMS, v.Owned, v.Claim}
}

type cProblem struct {
	Code    int32
	Member  *byte
	Message *byte
}

func writeProblem(a *arena, v *msg.Problem) cProblem {
	return cProblem{writeEnum(textsOfProblemCode, v.Code), writeText(a, &v.Member), writeText(a, &v.Message)}
}

type cMember struct {
	ID            *byte
	Role          int32
	Version       *byte
	Cores         int32
	Process       *byte
	CPUSeconds    float64
	MemoryBytes   int64
	BytesIn       int64
	BytesOut      int64
	Tick          msg.Tick
	Shards        int64
	Maps          int64
	Queries       int64
	Instances     int32
	InstanceTicks int64
}

func writeMember(a *arena, v *msg.Member) cMember {
	return cMember{writeText(a, &v.ID), writeEnum(textsOfRole, v.Role), writeText(a, &v.Version), writeInt(a, &v.Cores), writeText(a, &v.Process), v.CPUSeconds, v.MemoryBytes, v.BytesIn, v.BytesOut, v.Tick, v.Shards, v.Maps, v.Queries, writeInt(a, &v.Instances), v.InstanceTicks}
}

type cStatus struct {
	Tick        msg.Tick
	AgeMS       float64
	Snapped     bool
	Error       *cError
	World       *byte
	Instance    *byte
	TickRate    float64
	Agents      int32
	OffMesh     int32
	Movers      int32
	Owners      int32
	Gates       cList[cGate]
	Obstacles   int32
	Patches     int32
	Checksum    *byte
	LevelHash   *byte
	ConfigHash  *byte
	Up          *byte
	Metre       float64
	Areas       cList[*byte]
	Min         msg.Point
	Max         msg.Point
	AgentRadius float64
	Lineage     *byte
	Problems    cList[cProblem]
	Leader      *byte
	Epoch       uint64
	Propagators int32
	Pathfinders int32
	Members     cList[cMember]
}

func writeStatus(a *arena, v *msg.Status) cStatus {
	return cStatus{v.Tick, v.AgeMS, v.Snapped, writePointer(a, v.Error, writeError), writeText(a, &v.World), writeText(a, &v.Instance), v.TickRate, writeInt(a, &v.Agents), writeInt(a, &v.OffMesh), writeInt(a, &v.Movers), writeInt(a, &v.Owners), writeList(a, v.Gates, writeGate), writeInt(a, &v.Obstacles), writeInt(a, &v.Patches), writeText(a, &v.Checksum), writeText(a, &v.LevelHash), writeText(a, &v.ConfigHash), writeText(a, &v.Up), v.Metre, writeList(a, v.Areas, writeText), v.Min, v.Max, v.AgentRadius, writeText(a, &v.Lineage), writeList(a, v.Problems, writeProblem), writeText(a, &v.Leader), v.Epoch, writeInt(a, &v.Propagators), writeInt(a, &v.Pathfinders), writeList(a, v.Members, writeMember)}
}

type cObstacle struct {
	Name   *byte
	Min    msg.Point
	Max    msg.Point
	Yaw    float64
	Round  bool
	Blocks int32
	TTLMS  int64
	Owned  bool
	Claim  bool
}

func writeObstacle(a *arena, v *msg.Obstacle) cObstacle {
	return cObstacle{writeText(a, &v.Name), v.Min, v.Max, v.Yaw, v.Round, writeEnum(textsOfBlocks, v.Blocks), v.TTLMS, v.Owned, v.Claim}
}

type cPatch struct {
	Name      *byte
	Min       msg.Point
	Max       msg.Point
	Yaw       float64
	Triangles int32
	Bytes     int32
	TTLMS     int64
	Owned     bool
	Claim     bool
}

func writePatch(a *arena, v *msg.Patch) cPatch {
	return cPatch{writeText(a, &v.Name), v.Min, v.Max, v.Yaw, writeInt(a, &v.Triangles), writeInt(a, &v.Bytes), v.TTLMS, v.Owned, v.Claim}
}

type cWatch struct {
	ID       msg.WatchID
	Agent    cOptional[msg.AgentID]
	Faction  *byte
	Points   cList[cNamed[msg.Point]]
	Agents   cList[cNamed[msg.AgentID]]
	Facings  cList[cNamed[float64]]
	At       cOptional[msg.Point]
	Radius   float64
	Who      *byte
	Visible  bool
	Cone     float64
	Count    int32
	LingerMS cOptional[float64]
	Formula  *byte
	Above    float64
	Margin   cOptional[float64]
}

func readWatch(r *reader, c *cWatch) (v msg.Watch) {
	v.ID, v.Agent, v.Faction, v.Points, v.Agents, v.Facings, v.At, v.Radius, v.Who, v.Visible, v.Cone, v.Count, v.LingerMS, v.Formula, v.Above, v.Margin = c.ID, readOptional(&c.Agent), readText(r, &c.Faction), readMap(r, &c.Points), readMap(r, &c.Agents), readMap(r, &c.Facings), readOptional(&c.At), c.Radius, readText(r, &c.Who), c.Visible, c.Cone, int(c.Count), readOptional(&c.LingerMS), readText(r, &c.Formula), c.Above, readOptional(&c.Margin)
	return v
}

type cEvent struct {
	Kind  int32
	Watch msg.WatchID
	Tick  msg.Tick
	Agent msg.AgentID
	Value float64
	Error *cError
}

func writeEvent(a *arena, v *msg.Event) cEvent {
	return cEvent{writeEnum(textsOfEventKind, v.Kind), v.Watch, v.Tick, v.Agent, v.Value, writePointer(a, v.Error, writeError)}
}

type cEvents struct {
	Events cList[cEvent]
	Tick   msg.Tick
	AgeMS  float64
	Stale  *cError
}

func writeEvents(a *arena, v *msg.Events) cEvents {
	return cEvents{writeList(a, v.Events, writeEvent), v.Tick, v.AgeMS, writePointer(a, v.Stale, writeError)}
}

type cInstanceChange struct {
	ID     *byte
	TTLMS  int64
	Remove bool
}

func readInstanceChange(r *reader, c *cInstanceChange) (v msg.InstanceChange) {
	v.ID, v.TTLMS, v.Remove = readText(r, &c.ID), c.TTLMS, c.Remove
	return v
}

type cInstance struct {
	ID     *byte
	Agents int32
	Tick   msg.Tick
	Leader *byte
	TTLMS  int64
}

func writeInstance(a *arena, v *msg.Instance) cInstance {
	return cInstance{writeText(a, &v.ID), writeInt(a, &v.Agents), v.Tick, writeText(a, &v.Leader), v.TTLMS}
}

type cRestore struct {
	Instance       *byte
	WorldLost      bool
	Tick           msg.Tick
	Restored       int32
	Dropped        cList[msg.AgentID]
	RestoredOrders int32
	DroppedOrders  cList[msg.AgentID]
	RestoredGround int32
	DroppedGround  cList[*byte]
}

func writeRestore(a *arena, v *msg.Restore) cRestore {
	return cRestore{writeText(a, &v.Instance), v.WorldLost, v.Tick, writeInt(a, &v.Restored), writePlainList(a, &v.Dropped), writeInt(a, &v.RestoredOrders), writePlainList(a, &v.DroppedOrders), writeInt(a, &v.RestoredGround), writeList(a, v.DroppedGround, writeText)}
}

type cTickReport struct {
	V             int32
	Epoch         uint64
	Tick          msg.Tick
	GatesTick     msg.Tick
	Agents        int32
	Rows          int32
	Waiting       int32
	Movers        int32
	MoversWaiting int32
	Paths         int32
	CacheHits     int32
	CacheMisses   int32
	CacheBytes    int64
	RedisBytes    int64
	TotalMS       float64
	Late          bool
	SnapMS        float64
	MapsMS        float64
	ReduceMS      float64
	CommitMS      float64
}

func writeTickReport(a *arena, v *msg.TickReport) cTickReport {
	return cTickReport{writeInt(a, &v.V), v.Epoch, v.Tick, v.GatesTick, writeInt(a, &v.Agents), writeInt(a, &v.Rows), writeInt(a, &v.Waiting), writeInt(a, &v.Movers), writeInt(a, &v.MoversWaiting), writeInt(a, &v.Paths), writeInt(a, &v.CacheHits), writeInt(a, &v.CacheMisses), v.CacheBytes, v.RedisBytes, v.TotalMS, v.Late, v.SnapMS, v.MapsMS, v.ReduceMS, v.CommitMS}
}

type cReplacement struct {
	WorldText  *byte
	LevelBytes cList[uint8]
}

func readReplacement(r *reader, c *cReplacement) (v Replacement) {
	v.WorldText, v.LevelBytes = readText(r, &c.WorldText), readPlainList(r, &c.LevelBytes)
	return v
}

type cFollowOptions struct {
	Moved     float64
	Risen     float64
	RecheckMS int64
	Arrive    float64
}

func readFollowOptions(r *reader, c *cFollowOptions) (v FollowOptions) {
	v.Moved, v.Risen, v.RecheckMS, v.Arrive = c.Moved, c.Risen, c.RecheckMS, c.Arrive
	return v
}

type cFollowQuery struct {
	NPC   msg.AgentID
	Query cPathQuery
}

func readFollowQuery(r *reader, c *cFollowQuery) (v FollowQuery) {
	v.NPC, v.Query = c.NPC, readPathQuery(r, &c.Query)
	return v
}

type cStepQuery struct {
	NPC    msg.AgentID
	At     msg.Point
	Target msg.Point
}

func readStepQuery(r *reader, c *cStepQuery) (v StepQuery) {
	v.NPC, v.At, v.Target = c.NPC, c.At, c.Target
	return v
}

type cStep struct {
	To     msg.Point
	Link   *cPathLink
	Status int32
	Done   bool
	Error  *cError
}

func writeStep(a *arena, v *Step) cStep {
	return cStep{v.To, writePointer(a, v.Link, writePathLink), writeEnum(textsOfPathStatus, v.Status), v.Done, writePointer(a, v.Error, writeError)}
}

type cFollowedPath struct {
	Path    cPathAnswer
	Segment int32
}

func writeFollowedPath(a *arena, v *FollowedPath) cFollowedPath {
	return cFollowedPath{writePathAnswer(a, &v.Path), writeInt(a, &v.Segment)}
}

type cLinkChanges struct {
	Tick     msg.Tick
	Came     cList[cLink]
	Went     cList[cLink]
	NewLevel bool
}

func writeLinkChanges(a *arena, v *LinkChanges) cLinkChanges {
	return cLinkChanges{v.Tick, writeList(a, v.Came, writeLink), writeList(a, v.Went, writeLink), v.NewLevel}
}
