package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type sampleCmd struct {
	Formula string     `required:"" placeholder:"F" help:"The formula, such as 'threat(enemies)'."`
	Fresh   freshFlags `embed:""`
	Asker   askerFlags `embed:""`
	Target  worldFlags `embed:""`
}

func (c *sampleCmd) query() (msg.SampleQuery, error) {
	at, err := c.Asker.place()
	return msg.SampleQuery{Fresh: c.Fresh.fresh(), Asker: c.Asker.asker(), Formula: c.Formula, At: at}, err
}

func (c *sampleCmd) Run(ctx context.Context, out *output) error {
	query, err := c.query()
	if err != nil {
		return err
	}
	answer, err := askOne(ctx, out, &c.Target, query, client.API.Sample)
	if err != nil {
		return err
	}
	return out.Result(answer, func(w io.Writer) {
		fmt.Fprintf(w, "value\t%.6g\ntick\t%s\n", answer.Value, formatStamp(answer.Stamp))
	})
}

type explainCmd struct {
	Top    int       `placeholder:"N" help:"The most agents to list for each term (default 5)."`
	Sample sampleCmd `embed:""`
}

func (c *explainCmd) Run(ctx context.Context, out *output) error {
	query, err := c.Sample.query()
	if err != nil {
		return err
	}
	answer, err := askOne(ctx, out, &c.Sample.Target, msg.ExplainQuery{SampleQuery: query, Top: c.Top}, client.API.Explain)
	if err != nil {
		return err
	}
	answer.Terms = orEmpty(answer.Terms)
	return out.Result(answer, func(w io.Writer) {
		fmt.Fprintf(w, "value\t%.6g\ntick\t%s\n", answer.Value, formatStamp(answer.Stamp))
		if len(answer.Terms) > 0 {
			fmt.Fprintln(w, "\nTERM\tVALUE\tFROM")
		}
		for _, term := range answer.Terms {
			name := term.Term
			if term.In != "" {
				name += " in " + term.In
			}
			fmt.Fprintf(w, "%s\t%.6g\t%s\n", name, term.Value, formatContributors(term))
		}
	})
}

func formatContributors(term msg.Term) string {
	var parts []string
	for _, agent := range term.Agents {
		parts = append(parts, fmt.Sprintf("agent %d: %.4g", agent.ID, agent.Value))
	}
	if rest := term.Contributors - len(term.Agents); rest > 0 {
		parts = append(parts, fmt.Sprintf("%d more", rest))
	}
	return strings.Join(parts, ", ")
}
