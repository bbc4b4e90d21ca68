package cli

import "github.com/alecthomas/kong"

// commands is the whole command line. Each command is a struct of flags, in a
// file of its own, with a method Run(ctx context.Context, out *output) error.
type commands struct {
	JSON    bool             `name:"json" help:"Print one JSON object a line."`
	Version kong.VersionFlag `help:"Print the version and exit."`

	// Levels.
	Import  importCmd  `cmd:"" help:"Make a level of an engine's navmesh, or redo a level's links."`
	Inspect inspectCmd `cmd:"" help:"Describe a level."`
	Fetch   fetchCmd   `cmd:"" help:"Download or copy a level, and check it."`
	Render  renderCmd  `cmd:"" help:"Draw a level from above as a PNG, with a formula as heat, and paths."`

	// Running a world.
	Demo  demoCmd  `cmd:"" help:"Run a battle of NPCs in a built-in town, with nothing to set up."`
	Serve serveCmd `cmd:"" help:"Run every role of a world in one process."`
	View  viewCmd  `cmd:"" help:"Show a running world, or one from files, in a browser."`

	// Changing a world.
	Put    putCmd    `cmd:"" help:"Put agents into a running world, to stay."`
	Remove removeCmd `cmd:"" help:"Remove agents that were put into a running world."`
	Gate   gateCmd   `cmd:"" help:"Shut, open, add or remove a running world's gates."`

	// Asking a world.
	Status  statusCmd  `cmd:"" help:"Describe a world's newest tick, and who runs it."`
	Sample  sampleCmd  `cmd:"" help:"Give a formula's value at a point."`
	Explain explainCmd `cmd:"" help:"Give a formula's terms at a point, and the agents behind them."`
	Best    bestCmd    `cmd:"" help:"Find where to stand."`
	Path    pathCmd    `cmd:"" help:"Find the cheapest way between two points."`

	// Measuring a world.
	Load loadCmd `cmd:"" help:"Put a world under load and report how it copes."`
}
