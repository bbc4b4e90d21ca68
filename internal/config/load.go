package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/kehai-mesh/kehai/internal/textfile"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Load reads the world file at path, and its level. The level is the file at levelOverride if
// that is not empty, or else the one that the world file names, relative to itself.
func Load(path, levelOverride string) (*World, error) {
	src, err := textfile.ReadBytes(path, MaxBytes)
	if err != nil {
		return nil, err
	}
	top, err := parseTop(path, src)
	if err != nil {
		return nil, err
	}
	level, levelPath, err := loadLevel(top, levelOverride)
	if err != nil {
		return nil, err
	}
	w, err := build(top, src, level)
	if err != nil {
		return nil, err
	}
	w.LevelPath = levelPath
	return w, nil
}

func loadLevel(top fields, override string) (*graph.Level, string, error) {
	if override != "" {
		level, err := graph.Load(override)
		return level, override, err
	}
	named := top.get("level")
	if named.isNull() {
		return nil, "", named.errorf("no level is named; add a line such as \"level: harbor.kehai\", or pass --level")
	}
	path, err := named.text()
	if err != nil {
		return nil, "", err
	}
	if os.PathSeparator == '/' {
		path = strings.ReplaceAll(path, `\`, "/")
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(named.file), path)
	}
	if _, err := os.Stat(path); os.IsNotExist(err) {
		return nil, "", named.errorf("there is no file %s; make it with kehai import, give its path from this file's folder, or pass --level", path)
	}
	level, err := graph.Load(path)
	if err != nil {
		return nil, "", named.errorf("%w", err)
	}
	return level, path, nil
}
