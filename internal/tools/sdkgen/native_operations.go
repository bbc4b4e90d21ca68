package sdkgen

// nativeOperations lists what libkehai does. Each row gives the handle that it is called on, its name, its
// parameter, its result and its documentation. A parameter is a type and a name, and may be left out if
// the type ends in "?". internal/libkehai/operations.go binds each to its implementation.
var nativeOperations = [][5]string{
	{"", "Connect", "ConnectOptions options", "World", "Connects to a world of a cluster, which need not be running yet. The connection is remade for as long as it takes."},
	{"", "Open", "EngineOptions options", "World", "Runs a world in this process, with the same calls and answers as a cluster's."},
	{"Handle", "Close", "", "", ""},

	{"World", "Upsert", "[]Agent agents", "Ack", "Adds or replaces agents, which then belong to this world handle and leave with it."},
	{"World", "Claim", "[]Agent agents", "Ack", "Upserts agents, and takes them over from other owners."},
	{"World", "Put", "[]Agent agents", "Ack", "Adds or replaces agents that have no owner, and stay until they are removed."},
	{"World", "Remove", "[]AgentID ids", "Ack", "Removes the caller's own or ownerless agents. An unknown id is accepted."},
	{"World", "Order", "[]Order orders", "Ack", "Makes agents movers, which Kehai walks, or gives movers new orders."},
	{"World", "SetGates", "[]GateChange changes", "Ack", "Opens, shuts, adds or removes gates."},
	{"World", "SetObstacles", "[]ObstacleChange changes", "Ack", "Adds, replaces or removes obstacles."},
	{"World", "SetPatches", "[]PatchChange changes", "Ack", "Adds, replaces or removes patches."},
	{"World", "PollFrame", "FrameRequest request", "Frame", "Gives the movers that have changed since the last frame, and what has happened to them. After an error, ask again with the same frame: nothing is lost."},
	{"World", "WaitFrame", "FrameRequest request", "Frame", "Polls for a frame once there is a later tick than the last frame's."},

	{"World", "Sample", "[]SampleQuery queries", "[]SampleAnswer", "Gives a formula's value at a point."},
	{"World", "Path", "[]PathQuery queries", "[]PathAnswer", "Gives the cheapest way between two points."},
	{"World", "Best", "[]BestQuery queries", "[]BestAnswer", "Says where to stand."},
	{"World", "Release", "[]ReleaseQuery queries", "[]ReleaseAnswer", "Ends held claims."},
	{"World", "Explain", "[]ExplainQuery queries", "[]ExplainAnswer", "Gives a formula's terms at a point, and the agents behind them."},
	{"World", "Nearest", "[]NearestQuery queries", "[]NearestAnswer", "Gives the nearest open ground to a point."},
	{"World", "Ray", "[]RayQuery queries", "[]RayAnswer", "Follows a straight line along the ground, or a line of sight."},
	{"World", "Slide", "[]SlideQuery queries", "[]SlideAnswer", "Says where a pushed body ends, sliding along walls."},
	{"World", "Random", "[]RandomQuery queries", "[]RandomAnswer", "Gives random points, even by area."},
	{"World", "Nearby", "[]NearbyQuery queries", "[]NearbyAnswer", "Gives the agents near a place, nearest first."},
	{"World", "Links", "[]LinksQuery queries", "[]LinksAnswer", "Gives a page of the links that differ from the level file's."},
	{"World", "Level", "[]LevelQuery queries", "[]LevelAnswer", "Gives a part of the level file."},
	{"World", "ListLinks", "LinksQuery? query", "LinksAnswer", "Gives all the pages of links as one."},
	{"World", "RandomPoints", "RandomQuery query", "RandomAnswer", "Gives up to 1,048,576 random points, which it asks for in parts."},
	{"World", "FetchLevel", "Fresh? fresh", "[]uint8", "Gives the whole level file, checked against its hash."},
	{"World", "Status", "Fresh? fresh", "Status", "Describes the newest tick."},
	{"World", "Agents", "", "[]Agent", "Lists every agent in the world."},
	{"World", "Obstacles", "string? prefix", "[]Obstacle", "Lists the obstacles whose names start with a prefix, in order of name."},
	{"World", "Patches", "string? prefix", "[]Patch", "Lists the patches whose names start with a prefix, in order of name."},

	{"World", "Watch", "[]Watch watches", "Ack", "Adds or replaces watches. It ends once their first events are ready."},
	{"World", "Unwatch", "[]WatchID ids", "", "Removes watches, and all who are in them leave. An unknown id is accepted."},
	{"World", "PollEvents", "", "Events", "Gives what has happened to the watches since the last poll. On a cluster it ends at once."},
	{"World", "WaitEvents", "", "Events", "Polls once there are events, or the watches go stale or catch up. It has no timeout."},

	{"World", "SetInstances", "[]InstanceChange changes", "Ack", "Makes and removes instances of the world. Once it has ended, a new instance answers."},
	{"World", "Instances", "string? prefix", "[]Instance", "Lists the instances whose ids start with a prefix, in order of id."},
	{"World", "Instance", "string id", "World", "Gives a handle of an instance, which need not exist yet. Handles of one id share what they own, which leaves with the last of them or with the world's own handle. It ends at once, unless the last one is still closing."},

	{"World", "PollRestores", "", "[]Restore", "Lists the times since the last poll that the cluster dropped this handle's agents and they were sent again. It ends at once."},
	{"World", "PollTicks", "", "[]TickReport", "Gives a cluster's reports of its ticks since the last poll, up to the newest 1,024. The first poll begins to listen."},
	{"World", "Advance", "float64 seconds", "", "Moves the manual clock of an engine on. The next call takes the steps that are then due, up to a second's worth."},
	{"World", "Reload", "", "Tick", "Has an engine read its files again, and gives the first tick under them. Agents, gates, obstacles and patches stay."},
	{"World", "Replace", "Replacement files", "Tick", "Reloads an engine from memory."},

	{"World", "Follower", "FollowOptions? options", "Follower", "Makes a follower, which keeps paths fresh for NPCs that the game moves itself. It ends at once."},
	{"Follower", "Follow", "[]FollowQuery queries", "", "Starts keeping paths for NPCs, in place of any that they had. It ends at once."},
	{"Follower", "Forget", "[]AgentID npcs", "", "Stops keeping paths for NPCs. It ends at once."},
	{"Follower", "Step", "[]StepQuery queries", "[]Step", "Notes where NPCs and their targets are, and says what each should do next. It ends at once."},
	{"Follower", "Refresh", "", "int", "Checks the paths in use, replaces those that have gone stale, and gives their number."},
	{"Follower", "Path", "[]AgentID npcs", "[]FollowedPath", "Gives NPCs' whole paths. It ends at once."},

	{"World", "LinkWatcher", "LinksQuery? query", "LinkWatcher", "Makes a watcher of the links that a query lists. It ends at once."},
	{"LinkWatcher", "Poll", "Fresh? fresh", "LinkChanges", "Gives the links that came and went since the last poll that succeeded. The first compares with the level file."},

	{"", "OpenQueue", "", "Queue", "Makes a queue, through which one thread can wait for any number of calls."},
	{"Queue", "Add", "[]Call calls", "", "Has the queue list each call once it has ended. It ends at once."},
	{"Queue", "Wait", "", "[]Call", "Lists the calls that have ended since the last wait, once there is one."},
}

// nativeHandles documents the types of handle, in the order in which they are declared.
var nativeHandles = [][2]string{
	{"Follower", "Keeps NPCs' paths fresh while they and their targets move. Step it in every frame, and refresh it now and then."},
	{"LinkWatcher", "Tells which links came and went between its polls."},
	{"World", "A world or an instance, on a cluster or in this process. Any thread may call it, and changes take effect in the order of their calls."},
	{"Queue", "Collects calls as they end."},
}
