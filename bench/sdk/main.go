// Command sdk measures what sending positions costs a game's process from Go, C++ and C#, in one run
// against one cluster. It builds the SDKs' packages first, so it needs gcc, g++ and the .NET 8 SDK.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/testing/testsdk"
	"github.com/kehai-mesh/kehai/internal/tools/demo/town"
	"github.com/kehai-mesh/kehai/internal/world/config"
)

var (
	agents  = flag.Int("agents", 100_000, "positions in one update")
	updates = flag.Int("updates", 20, "updates that each process measures")
	rounds  = flag.Int("rounds", 3, "processes of each language, which take turns")

	//go:embed peer/send.cpp
	cppSource []byte
	//go:embed peer/Send.cs
	csharpSource []byte
	//go:embed peer/Send.csproj
	csharpProject []byte
)

const worldFile = `world: bench
tick_rate: 20
factions: {red: {}, blue: {}}
profiles:
  soldier:
    proximity: {range: 2}
`

func main() {
	if len(os.Args) == 5 && os.Args[1] == "send" {
		send(os.Args[2:])
		return
	}
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// A sender is a program that takes a URL and the numbers of agents and updates. For each update it prints two
// figures of CPU in microseconds: its process's, from the call to the ack, and its own thread's within the call.
type sender struct {
	language        string
	command         []string
	process, thread []float64
}

func run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "kehai-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	senders, err := build(ctx, dir)
	if err != nil {
		return err
	}
	level, err := town.Level()
	if err != nil {
		return err
	}
	cfg, err := config.Parse("bench.yaml", []byte(worldFile), level)
	if err != nil {
		return err
	}
	cluster, err := standalone.Start(ctx, standalone.Options{World: cfg})
	if err != nil {
		return err
	}
	defer cluster.Close()
	for range *rounds {
		for _, s := range senders {
			if err := s.measure(ctx, cluster.NATS().URL); err != nil {
				return err
			}
		}
	}
	fmt.Printf("CPU for an update of %d positions: the median of %d\n", *agents, len(senders[0].process))
	fmt.Printf("%-8s %12s %12s %22s\n", "", "process, ms", "against Go", "calling thread, ms")
	for _, s := range senders {
		fmt.Printf("%-8s %12.2f %12.2f %22.2f\n", s.language, median(s.process)/1000, median(s.process)/median(senders[0].process), median(s.thread)/1000)
	}
	return nil
}

func build(ctx context.Context, dir string) ([]*sender, error) {
	packages, err := testsdk.Build(ctx, filepath.Join(dir, "dist"), "cpp", "csharp")
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	project := filepath.Join(dir, "csharp")
	err = errors.Join(err, os.Mkdir(project, 0o755), os.WriteFile(filepath.Join(dir, "send.cpp"), cppSource, 0o644),
		os.WriteFile(filepath.Join(project, "Send.cs"), csharpSource, 0o644), os.WriteFile(filepath.Join(project, "Send.csproj"), csharpProject, 0o644))
	if err != nil {
		return nil, err
	}
	return []*sender{
		{language: "Go", command: []string{self, "send"}},
		{language: "C++", command: []string{filepath.Join(dir, "send")}},
		{language: "C#", command: []string{"dotnet", filepath.Join(project, "bin", "Release", "net8.0", "Send.dll")}},
	}, errors.Join(packages.CompileCpp(ctx, filepath.Join(dir, "send.cpp"), filepath.Join(dir, "send"), "-O2"), packages.CompileCSharp(ctx, project))
}

func (s *sender) measure(ctx context.Context, url string) error {
	const warmUp = 5
	out, err := testsdk.Run(ctx, ".", s.command[0], slices.Concat(s.command[1:], []string{url, strconv.Itoa(*agents), strconv.Itoa(warmUp + *updates)})...)
	if err != nil {
		return err
	}
	for _, line := range strings.Split(strings.TrimSpace(out), "\n")[warmUp:] {
		var process, thread float64
		if _, err := fmt.Sscan(line, &process, &thread); err != nil {
			return fmt.Errorf("%s printed %q: %w", s.language, line, err)
		}
		s.process, s.thread = append(s.process, process), append(s.thread, thread)
	}
	return nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
