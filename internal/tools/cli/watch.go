package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

type watchCmd struct {
	Radius  float64        `placeholder:"R" help:"Watch for agents within this straight distance."`
	Who     string         `placeholder:"WHO" help:"Keep to enemies, allies or a faction (default all)."`
	Visible bool           `help:"Keep to agents that are in sight."`
	Cone    float64        `placeholder:"DEGREES" help:"Keep to a cone this wide, round the facing of me."`
	Count   int            `placeholder:"N" help:"The most agents in the watch at once (default 256)."`
	Linger  *time.Duration `placeholder:"T" help:"How long an agent stays once it is out of sight or of the cone (default 500ms)."`
	Formula string         `placeholder:"F" help:"Watch this formula, in place of agents."`
	Above   float64        `placeholder:"V" help:"The value that the formula must pass (default 0)."`
	Margin  *float64       `placeholder:"M" help:"How far past --radius, or below --above, is needed to leave (default a tenth of that)."`
	Once    bool           `help:"Print what is in the watch now, and stop. A world from files never changes, so there this is implied."`
	Asker   askerFlags     `embed:""`
	Target  worldFlags     `embed:""`
}

func (c *watchCmd) Run(ctx context.Context, out *output) error {
	at, err := c.Asker.place()
	if err != nil {
		return err
	}
	watch := msg.Watch{
		ID: 1, Asker: c.Asker.asker(), At: at, Radius: c.Radius, Who: c.Who, Visible: c.Visible, Cone: c.Cone, Count: c.Count,
		Formula: c.Formula, Above: c.Above, Margin: c.Margin,
	}
	if c.Linger != nil {
		watch.LingerMS = new(float64(*c.Linger) / float64(time.Millisecond))
	}
	world, err := c.Target.open(ctx, out)
	if err != nil {
		return err
	}
	defer world.Close()
	if err := msg.FirstError(world.Watch(ctx, []msg.Watch{watch})); err != nil {
		return err
	}
	once := c.Once || c.Target.Files.given()
	news, err := world.PollEvents(ctx)
	for stale := false; err == nil; news, err = world.WaitEvents(ctx) {
		if stale != (news.Stale != nil) {
			if stale = !stale; stale {
				out.warn(news.Stale.Message)
			} else {
				out.Notef("caught up at tick %d", news.Tick)
			}
		}
		for _, e := range news.Events {
			if once && e.Kind == msg.EventFault {
				return e.Error
			}
			if err := out.Result(e, func(w io.Writer) { c.print(w, &e) }); err != nil {
				return err
			}
		}
		if once {
			return nil
		}
	}
	if ctx.Err() != nil {
		return nil // that is how it is stopped
	}
	return err
}

func (c *watchCmd) print(w io.Writer, e *msg.Event) {
	fmt.Fprintf(w, "tick %d\t%s", e.Tick, e.Kind)
	switch {
	case e.Kind == msg.EventFault:
		fmt.Fprintf(w, "\t%s", e.Error.Message)
	case e.Kind == msg.EventClear:
	case c.Formula != "":
		fmt.Fprintf(w, "\tvalue %.6g", e.Value)
	case e.Kind == msg.EventEnter:
		fmt.Fprintf(w, "\tagent %d\t%s away", e.Agent, formatNumber(e.Value))
	default:
		fmt.Fprintf(w, "\tagent %d", e.Agent)
	}
	fmt.Fprintln(w)
}
