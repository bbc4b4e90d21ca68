package cli

import (
	"cmp"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/kehai-mesh/kehai/internal/input/flags"
)

// Some flags mean something only beside others, or without them. The AfterApply methods refuse one that
// would be ignored. kong calls that of the command, and those of the flags that it embeds.

// checkInProcess refuses the flags of a running world beside those of files.
func checkInProcess(given flags.Given, inProcess bool) error {
	return given.RefuseIf(inProcess, "on a world in this process; give --config or a level, or the flags of a running world, not both",
		"world", "all-worlds", "instance", "timeout", "nats*", "redis*")
}

// checkEmbedded refuses the flags that don't fit where a server, nats or redis, runs.
func checkEmbedded(given flags.Given, server, url string) error {
	access := slices.DeleteFunc(slices.Clone(given), func(f *kong.Flag) bool { return f.Name == server+"-listen" })
	return cmp.Or(
		given.RefuseIf(url != "", "with --"+server+" or its variable, since no server is then embedded", server+"-listen"),
		access.RefuseIf(url == "", "without --"+server+": the embedded server asks for no password, and has no TLS", server+"-*"),
	)
}

func (s *worldFlags) AfterApply(given flags.Given) error {
	return checkInProcess(given, s.Files.given())
}

func (c *gateCmd) AfterApply(given flags.Given) error {
	return given.RefuseIf(c.Solid.Min == nil, "without --min and --max", "yaw", "round", "blocks", "ttl")
}

func (c *obstacleCmd) AfterApply(given flags.Given) error {
	return cmp.Or(
		given.RefuseIf(c.List, "with --list", "file"),
		given.RefuseIf(c.List || c.Remove, "with --remove or --list", "min", "max", "yaw", "round", "blocks", "ttl"),
		given.RefuseIf(c.File != "", "with --file, whose rows give the shapes", "min", "max", "yaw", "round"),
	)
}

func (c *patchCmd) AfterApply(given flags.Given) error {
	return cmp.Or(
		given.RefuseIf(c.List || c.Remove, "with --remove or --list", "at", "yaw", "min", "max", "ttl"),
		given.RefuseIf(c.Geometry != "", "with --geometry", "min", "max"),
		given.RefuseIf(c.Navmesh == "" && c.Geometry == "", "without --navmesh or --geometry", "coords", "area-names", "skip-unreadable"),
	)
}

func (c *instanceCreateCmd) AfterApply(given flags.Given) error { return refuseInstance(given) }

func (c *instanceRemoveCmd) AfterApply(given flags.Given) error { return refuseInstance(given) }

func refuseInstance(given flags.Given) error {
	return given.RefuseIf(true, "here: give the ids of the instances as arguments", "instance")
}

func (c *statusCmd) AfterApply(given flags.Given) error {
	return cmp.Or(given.RefuseIf(!c.Watch, "without --watch", "every"), given.RefuseIf(c.Watch, "with --watch", "strict"))
}

func (c *bestCmd) AfterApply(given flags.Given) error {
	return given.RefuseIf(!c.Random, "without --random", "seed")
}

func (c *pathCmd) AfterApply(given flags.Given) error {
	return cmp.Or(
		given.RefuseIf(c.From != nil || c.To == nil, "when --from, --queries or --along gives the start", "at"),
		given.RefuseIf(c.Along != "", "with --along, which finds no path", "or", "within", "budget", "ground", "on-link"),
	)
}

func (c *renderCmd) AfterApply(given flags.Given) error {
	asks := c.Formula != "" || c.To != nil || c.Queries != ""
	return cmp.Or(
		given.RefuseIf(true, "here: this command reads a running world from Redis, not NATS; give --redis URL and --world NAME", "nats"),
		checkInProcess(given, c.Target.Files.given() || c.LevelFile != ""), c.Target.Redis.CheckFlags(given),
		given.RefuseIf(c.From != nil || c.To == nil, "except as the start of a path to --to; name a point for a formula with --point", "at"),
		given.RefuseIf(!asks, "without --formula, --to or --queries", "faction", "other", "facing"),
		given.RefuseIf(!asks && !c.Markers, "without --formula, --to, --queries or markers", "agent", "point"),
	)
}

func (c *viewCmd) AfterApply(given flags.Given) error {
	return c.Redis.CheckFlags(given)
}

func (c *serveCmd) AfterApply(given flags.Given) error {
	return cmp.Or(checkEmbedded(given, "nats", c.NATS.URL), checkEmbedded(given, "redis", c.Redis.URL), c.Redis.CheckFlags(given))
}

func (c *demoCmd) AfterApply(given flags.Given) error {
	const why = "with --export, unless --duration has the battle run too"
	exports := c.Export != "" && c.Duration == 0
	return cmp.Or(given.RefuseIf(exports, why, "seed", "http", "viewer-*", "pprof"), given.RefuseIf(exports && c.Level == "", why, "npcs"))
}

func (c *loadCmd) AfterApply(given flags.Given) error {
	return cmp.Or(checkEmbedded(given, "nats", c.NATS.URL),
		given.RefuseIf(!c.Verify, "without --verify", "verify-wait"), given.RefuseIf(!c.Search, "without --search", "search-up-to"))
}
