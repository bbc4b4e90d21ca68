package cli

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
)

const (
	manualPage = "../../../docs/cli.md"
	manualMark = "<!-- The rest is written by: go test ./internal/tools/cli -run TestManual -update -->\n"
)

var updateManual = flag.Bool("update", false, "rewrite the reference in docs/cli.md")

// sharedFlags are the sets of flags that the manual lists once.
var sharedFlags = []struct {
	title string
	flags any
}{
	{"In-process flags", &fileFlags{}}, {"Cluster flags", &clusterFlags{}}, {"Asker flags", &askerFlags{}}, {"Freshness flags", &freshFlags{}}, {"Viewer flags", &viewerFlags{}},
	{"NATS flags", &bus.Options{}}, {"Redis flags", &store.Options{}},
}

var properNames = strings.NewReplacer("nats", "NATS", "redis", "Redis")

// manualRows returns a table row for each of a command's arguments and flags.
func manualRows(node *kong.Node) []string {
	var rows []string
	add := func(name string, v *kong.Value) {
		help := v.Help
		if v.HasDefault && v.Default != "" {
			help += " Default: `" + v.Default + "`."
		}
		if v.Flag != nil && len(v.Flag.Envs) > 0 {
			help += " `" + v.Flag.Envs[0] + "`"
		}
		rows = append(rows, "| `"+strings.ReplaceAll(name, "|", `\|`)+"` | "+strings.ReplaceAll(help, "|", `\|`)+" |\n")
	}
	for _, argument := range node.Positional {
		add(argument.Summary(), argument)
	}
	for _, f := range node.Flags {
		if f.Name != "help" && !f.Hidden {
			add(f.String(), f.Value)
		}
	}
	return rows
}

func manualTable(rows []string) string {
	if len(rows) == 0 {
		return ""
	}
	return "\n| | |\n|---|---|\n" + strings.Join(rows, "")
}

func TestManualHasEveryCommandAndFlag(t *testing.T) {
	parser, err := newParser(&commands{})
	if err != nil {
		t.Fatal(err)
	}
	var want, shared strings.Builder
	want.WriteString("\n## Commands\n\nEvery command takes:\n" + manualTable(manualRows(parser.Model.Node)))
	sets := make([][]string, len(sharedFlags))
	for i, set := range sharedFlags {
		sets[i] = manualRows(kong.Must(set.flags).Model.Node)
		fmt.Fprintf(&shared, "\n### %s\n%s", set.title, manualTable(sets[i]))
	}
	for _, command := range parser.Model.Leaves(true) {
		rows := manualRows(command)
		var links []string
		for i, set := range sets {
			if !slices.ContainsFunc(set, func(row string) bool { return !slices.Contains(rows, row) }) {
				rows = slices.DeleteFunc(rows, func(row string) bool { return slices.Contains(set, row) })
				title := strings.ToLower(sharedFlags[i].title)
				links = append(links, fmt.Sprintf("[%s](#%s)", properNames.Replace(strings.TrimSuffix(title, " flags")), strings.ReplaceAll(title, " ", "-")))
			}
		}
		fmt.Fprintf(&want, "\n### kehai %s\n\n%s", command.Path(), command.Help)
		if len(links) > 0 {
			fmt.Fprintf(&want, " It also takes the %s flags.", strings.Join(links, ", "))
		}
		want.WriteString("\n" + manualTable(rows))
	}
	want.WriteString("\n## Shared flags\n" + shared.String())

	page, err := os.ReadFile(manualPage)
	if err != nil {
		t.Fatal(err)
	}
	prose, got, _ := strings.Cut(string(page), manualMark)
	if *updateManual {
		if err := os.WriteFile(manualPage, []byte(prose+manualMark+want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if got != want.String() {
		t.Error("docs/cli.md is out of date: run go test ./internal/tools/cli -run TestManual -update")
	}
}
