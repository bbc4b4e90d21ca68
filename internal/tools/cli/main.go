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
	if err == nil {
		if m, ok := command.Selected().Target.Addr().Interface().(flagChecker); ok {
			err = m.checkFlags(flags.GivenIn(command))
		}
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
	return kong.New(root, append(slices.Concat(options, flags.Strict()),
		kong.Name("kehai"),
		kong.Description("Influence maps and influence-aware paths over a navmesh."),
		kong.Vars{"version": "kehai " + version.String()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		// So that --at -1,0,2 and --formula '-threat(all)' mean what they say.
		kong.WithHyphenPrefixedParameters(true),
	)...)
}
