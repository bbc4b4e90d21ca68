package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type instanceCmd struct {
	Create instanceCreateCmd `cmd:"" help:"Make private copies of a running world. Making one that exists only sets its time to live."`
	Remove instanceRemoveCmd `cmd:"" help:"Remove instances, with all that is in them."`
	List   instanceListCmd   `cmd:"" help:"List a running world's instances."`
}

type instanceCreateCmd struct {
	IDs     []string      `arg:"" name:"id" help:"Their ids: 1 to 64 letters, digits, _ or -."`
	TTL     time.Duration `name:"ttl" placeholder:"T" help:"Remove each once it has had no agents for this long."`
	Cluster clusterFlags  `embed:""`
}

// Validate is called by kong.
func (c *instanceCreateCmd) Validate() error {
	if c.TTL < 0 || c.TTL.Milliseconds() > msg.MaxTTLMS {
		return fmt.Errorf("--ttl is %v; give a time of up to 49 days, such as 5m", c.TTL)
	}
	return nil
}

func (c *instanceCreateCmd) Run(ctx context.Context, out *output) error {
	return setInstances(ctx, out, &c.Cluster, c.IDs, msg.InstanceChange{TTLMS: (c.TTL + time.Millisecond - 1).Milliseconds()})
}

type instanceRemoveCmd struct {
	IDs     []string     `arg:"" name:"id" help:"Their ids."`
	Cluster clusterFlags `embed:""`
}

func (c *instanceRemoveCmd) Run(ctx context.Context, out *output) error {
	return setInstances(ctx, out, &c.Cluster, c.IDs, msg.InstanceChange{Remove: true})
}

// An instancesResult is a change, with the instances that it has made.
type instancesResult struct {
	changeResult
	Instances []msg.Instance `json:"instances"`
}

func setInstances(ctx context.Context, out *output, cluster *clusterFlags, ids []string, change msg.InstanceChange) error {
	world, err := cluster.open(ctx, out)
	if err != nil {
		return err
	}
	defer world.Close()
	changes := slices.Repeat([]msg.InstanceChange{change}, len(ids))
	for i, id := range ids {
		changes[i].ID = id
	}
	ack, err := world.SetInstances(ctx, changes)
	if err != nil && ack.Accepted == 0 {
		return err
	}
	result := instancesResult{newChangeResult(ack, namedRows("instance", ids)), []msg.Instance{}}
	if out.JSON && !change.Remove {
		sorted := slices.Sorted(slices.Values(ids))
		made, _ := world.Instances(ctx, commonPrefix(sorted[0], sorted[len(sorted)-1])) // they are made, whether or not they can be listed
		result.Instances = append(result.Instances, slices.DeleteFunc(made, func(in msg.Instance) bool {
			_, named := slices.BinarySearch(sorted, in.ID)
			return !named
		})...)
	}
	return result.print(out, result, fmt.Sprintf("%d accepted, %d refused", result.Accepted, result.Refused))
}

func commonPrefix(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n]
}

type instanceListCmd struct {
	Prefix  string       `arg:"" optional:"" help:"List only those whose ids start with this."`
	Cluster clusterFlags `embed:""`
}

func (c *instanceListCmd) Run(ctx context.Context, out *output) error {
	only := c.Cluster.Instance
	return list(ctx, out, &c.Cluster, "instances", cmp.Or(c.Prefix, only), func(world *client.Client, ctx context.Context, prefix string) ([]msg.Instance, error) {
		all, err := world.Instances(ctx, prefix)
		return slices.DeleteFunc(all, func(in msg.Instance) bool { return only != "" && in.ID != only }), err
	}, writeInstances)
}

func writeInstances(w io.Writer, instances []msg.Instance) {
	fmt.Fprintln(w, "ID\tAGENTS\tTICK\tLEADER\tLASTS WHEN EMPTY")
	for _, in := range instances {
		lasts := "for ever"
		if in.TTLMS > 0 {
			lasts = (time.Duration(in.TTLMS) * time.Millisecond).String()
		}
		fmt.Fprintf(w, "%s\t%d\t%d\t%s\t%s\n", in.ID, in.Agents, in.Tick, in.Leader, lasts)
	}
}
