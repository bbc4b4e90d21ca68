package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type linksCmd struct {
	Min    *msg.Point `placeholder:"X,Y,Z" and:"box" help:"Keep to the links with an end in the box from this corner."`
	Max    *msg.Point `placeholder:"X,Y,Z" and:"box" help:"The box's greatest corner."`
	Route  string     `placeholder:"NAME" help:"Count the links that need a gate which this route passes."`
	All    bool       `help:"List every link that the world has now, as if its level file had none."`
	Fresh  freshFlags `embed:""`
	Target worldFlags `embed:""`
}

func (c *linksCmd) Run(ctx context.Context, out *output) error {
	world, err := c.Target.open(ctx, out)
	if err != nil {
		return err
	}
	defer world.Close()
	answer, err := client.ListLinks(ctx, world, msg.LinksQuery{Fresh: c.Fresh.fresh(), Min: c.Min, Max: c.Max, Route: c.Route, All: c.All})
	if err != nil {
		return err
	}
	answer.Came, answer.Went = orEmpty(answer.Came), orEmpty(answer.Went)
	return out.Result(answer, func(w io.Writer) {
		fmt.Fprintf(w, "came\t%d\nwent\t%d\ntick\t%s\n", len(answer.Came), len(answer.Went), formatStamp(answer.Stamp))
		if len(answer.Came)+len(answer.Went) > 0 {
			fmt.Fprintln(w, "\nCHANGE\tKIND\tFROM\tTO\tWAYS\tCOST")
		}
		printLinks(w, "came", answer.Came)
		printLinks(w, "went", answer.Went)
	})
}

func printLinks(w io.Writer, change string, links []msg.Link) {
	for _, link := range links {
		ways := "one"
		if link.TwoWay {
			ways = "both"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%.4g\n", change, link.Kind, formatPoint(link.From), formatPoint(link.To), ways, link.Cost)
	}
}
