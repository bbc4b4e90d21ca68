// Package cli is the kehai command line.
package cli

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/kehai-mesh/kehai/internal/base/version"
	"github.com/kehai-mesh/kehai/internal/input/flags"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The exit statuses other than 0.
const (
	exitFailed = 1
	exitUsage  = 2
)

// Main runs the command that args name, without the program's own name, and
// returns its exit status. Results go to stdout; errors, logs and progress to stderr.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	out := &output{Stdout: stdout, Stderr: stderr}
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" || args[0] == "version" {
		args = slices.Concat(args[1:], []string{"--" + args[0]})
	}
	var root commands
	finished := false // by --help or --version
	parser, err := newParser(&root, kong.Writers(stdout, stderr), kong.Exit(func(int) { finished = true }))
	if err != nil {
		out.fail(err)
		return exitFailed
	}
	command, err := parser.Parse(args)
	if finished {
		return 0
	}
	if err != nil {
		out.JSON = slices.Contains(args, "--json")
		out.fail(msg.Errorf(msg.CodeInvalid, "%v (see --help)", err))
		return exitUsage
	}
	out.JSON = root.JSON
	command.BindTo(ctx, (*context.Context)(nil))
	if err = command.Run(out); err == nil {
		err = out.writeErr
	}
	if errors.Is(err, context.Canceled) && !errors.As(err, new(msg.Code)) {
		err = msg.Errorf(msg.CodeUnavailable, "interrupted")
	}
	if err != nil {
		out.fail(err)
		return exitFailed
	}
	return 0
}

func newParser(root *commands, options ...kong.Option) (*kong.Kong, error) {
	return kong.New(root, append(slices.Concat(options, flags.Strict(), valueMappers),
		kong.BindToProvider(flags.GivenIn),
		kong.Name("kehai"),
		kong.Description("The spatial layer of an online game: levels, paths, crowds and influence maps."),
		kong.Vars{"version": "kehai " + version.String()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		// So that --at -1,0,2 and --formula '-threat(all)' mean what they say.
		kong.WithHyphenPrefixedParameters(true),
	)...)
}

// commands is the whole command line. Each command is a struct of flags, in a
// file of its own, with a method Run(ctx context.Context, out *output) error.
type commands struct {
	JSON    bool             `name:"json" help:"Print one JSON object a line."`
	Version kong.VersionFlag `help:"Print the version and exit."`

	// Levels.
	Import  importCmd  `cmd:"" help:"Make a level of an engine's navmesh, or redo a level's links."`
	Bake    bakeCmd    `cmd:"" help:"Make a level of its geometry, with no navmesh from an engine."`
	Inspect inspectCmd `cmd:"" help:"Describe a level."`
	Export  exportCmd  `cmd:"" help:"Write a level's navmesh as OBJ, GLB or a Detour tile set."`
	Fetch   fetchCmd   `cmd:"" help:"Download or copy a level, and check it."`
	Render  renderCmd  `cmd:"" help:"Draw a level from above as a PNG, with a formula as heat, obstacles, paths and traces."`

	// Running a world.
	Check checkCmd `cmd:"" help:"Say what is wrong with a world's files, before a deploy."`
	Demo  demoCmd  `cmd:"" help:"Run a battle of NPCs in a built-in town, with nothing to set up."`
	Serve serveCmd `cmd:"" help:"Run every role of a world in one process."`
	View  viewCmd  `cmd:"" help:"Show a running world, or one from files, in a browser."`

	// Changing a world.
	Put      putCmd      `cmd:"" help:"Put agents into a running world, to stay."`
	Remove   removeCmd   `cmd:"" help:"Remove agents that were put into a running world."`
	Order    orderCmd    `cmd:"" help:"Have a running world walk agents to a point, after an agent or round a patrol."`
	Gate     gateCmd     `cmd:"" help:"Shut, open, add or remove a running world's gates."`
	Obstacle obstacleCmd `cmd:"" help:"Add, move, remove or list a running world's obstacles."`
	Patch    patchCmd    `cmd:"" help:"Replace part of a running world's ground with a piece of navmesh, or bake geometry into it."`
	Instance instanceCmd `cmd:"" help:"Make, remove or list private copies of a running world."`

	// Asking a world.
	Status  statusCmd  `cmd:"" help:"Describe a world's newest tick, and who runs it."`
	Sample  sampleCmd  `cmd:"" help:"Give a formula's value at a point."`
	Explain explainCmd `cmd:"" help:"Give a formula's terms at a point, and the agents behind them."`
	Best    bestCmd    `cmd:"" help:"Find where to stand."`
	Release releaseCmd `cmd:"" help:"End a claim that best was asked to hold."`
	Path    pathCmd    `cmd:"" help:"Find the cheapest way between two points."`
	Nearest nearestCmd `cmd:"" help:"Find the nearest open ground to a point."`
	Ray     rayCmd     `cmd:"" help:"Say whether a straight line is clear, along the ground or to the eye."`
	Slide   slideCmd   `cmd:"" help:"Say where a pushed body ends, sliding along walls."`
	Random  randomCmd  `cmd:"" help:"Pick random points, even by area."`
	Agents  agentsCmd  `cmd:"" help:"List the agents near a place, nearest first."`
	Level   levelCmd   `cmd:"" help:"Describe a world's level, or fetch its file."`
	Links   linksCmd   `cmd:"" help:"List the links that have come and gone as the ground has changed."`
	Watch   watchCmd   `cmd:"" help:"Print events as agents come within a radius and go, or a formula rises above a value and falls."`

	// Measuring a world.
	Simulate simulateCmd `cmd:"" help:"Walk movers to their goals in this process, as fast as it can, and trace them."`
	Load     loadCmd     `cmd:"" help:"Put a world under load and report how it copes."`
}
