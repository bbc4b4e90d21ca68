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

	// Running a world.
	Serve serveCmd `cmd:"" help:"Run every role of a world in one process."`

	// Changing a world.

	// Asking a world.

	// Measuring a world.
}
