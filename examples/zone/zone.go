package main

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"

	"github.com/kehai-mesh/kehai/pkg/bake"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

var (
	//go:embed keep.yaml
	worldFile []byte
	//go:embed keep.obj
	geometry []byte
)

// A zone is the keep's world. Only this file knows whether that is on a cluster or in this process.
type zone struct {
	client.API
	instance func(id string) (client.AsyncAPI, error)
}

func openZone(ctx context.Context, url string) (zone, error) {
	if url != "" {
		c, err := client.Connect(ctx, client.Options{URL: url, World: "keep"})
		return zone{c, func(id string) (client.AsyncAPI, error) { return c.Instance(id) }}, err
	}
	level, err := bakeLevel()
	if err != nil {
		return zone{}, err
	}
	e, err := engine.New(worldFile, level, engine.Options{})
	return zone{e, func(id string) (client.AsyncAPI, error) { return e.Instance(id) }}, err
}

// bakeLevel saves the example a build step. A game runs kehai bake beforehand, and calls engine.Open.
func bakeLevel() (*graph.Level, error) {
	dir, err := os.MkdirTemp("", "keep")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "keep.obj")
	if err := os.WriteFile(file, geometry, 0o600); err != nil {
		return nil, err
	}
	return bake.File(file, bake.Options{})
}
