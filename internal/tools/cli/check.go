package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/tools/check"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type checkCmd struct {
	Config    string `required:"" placeholder:"FILE" help:"The world file."`
	Level     string `placeholder:"FILE" help:"The level, in place of the one that the world file names."`
	Points    string `placeholder:"CSV" help:"Places that must be on the mesh and able to reach each other: x,y,z and optionally name."`
	Obstacles string `placeholder:"CSV" help:"Obstacles to check, and to have in place while the points are."`
	Strict    bool   `help:"Fail for warnings too."`
}

// A checkResult is a report, with an error if it fails the check.
type checkResult struct {
	OK bool `json:"ok"`
	*check.Report
	Error *msg.Error `json:"error,omitempty"`
}

func (c *checkCmd) Run(ctx context.Context, out *output) error {
	files, err := c.read(out)
	if err != nil {
		return err
	}
	world := stillWorld(files.Config)
	defer world.Close()
	report, err := check.Run(ctx, world, files)
	if err != nil {
		return err
	}
	result := checkResult{OK: len(report.Problems) == 0 && (!c.Strict || len(report.Warnings) == 0), Report: report}
	counts := fmt.Sprintf("problems: %d; warnings: %d", len(report.Problems), len(report.Warnings))
	if !result.OK {
		result.Error = msg.Errorf(msg.CodeInvalid, "the check failed (%s)", counts)
	}
	_ = out.Result(result, func(w io.Writer) {
		for _, finding := range report.Problems {
			fmt.Fprintf(w, "PROBLEM\t%s\n", finding.Message)
		}
		for _, finding := range report.Warnings {
			fmt.Fprintf(w, "warning\t%s\n", finding.Message)
		}
		fmt.Fprintf(w, "checked\tgates: %d; obstacles: %d; points: %d\nfound\t%s\n", report.Gates, report.Obstacles, report.Points, counts)
	})
	if !result.OK {
		out.Notef("kehai: %s", result.Error.Message)
		return errReported
	}
	return nil
}

func (c *checkCmd) read(out *output) (f check.Files, err error) {
	f.ConfigPath, f.PointsPath, f.ObstaclesPath = c.Config, c.Points, c.Obstacles
	if f.Config, err = config.Load(c.Config, c.Level); err != nil {
		return f, err
	}
	if c.Obstacles != "" {
		if f.Obstacles, f.ObstacleLines, err = csvfile.Obstacles(c.Obstacles, msg.ObstacleChange{}, out.warn); err != nil {
			return f, err
		}
	}
	if c.Points != "" {
		f.Points, err = csvfile.Points(c.Points, out.warn)
	}
	return f, err
}
