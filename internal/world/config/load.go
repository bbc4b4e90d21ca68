package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/internal/input/yamlfile"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Load reads the world file at path, and its level. The level is the file at levelOverride if
// that is not empty, or else the one that the world file names, relative to itself.
func Load(path, levelOverride string) (*Config, error) {
	src, err := textfile.ReadBytes(path, MaxBytes)
	if err != nil {
		return nil, err
	}
	top, err := parseTop(path, src)
	if err != nil {
		return nil, err
	}
	levelPath, err := findLevel(top, levelOverride)
	if err != nil {
		return nil, err
	}
	stamp := Stamp(levelPath)
	level, err := graph.Load(levelPath)
	switch {
	case err == nil:
	case levelOverride != "":
		return nil, err
	case stamp == FileStamp{}:
		return nil, top.Get("level").Errorf("there is no file %s; make it with kehai import, give its path from this file's folder, or pass --level", levelPath)
	default:
		return nil, top.Get("level").Errorf("%w", err)
	}
	w, err := build(top, src, level)
	if err != nil {
		return nil, err
	}
	w.LevelPath, w.LevelStamp = levelPath, stamp
	return w, nil
}

// LevelPath returns the level file that Load would read for a world file with that content.
func LevelPath(path string, src []byte, levelOverride string) (string, error) {
	top, err := parseTop(path, src)
	if err != nil {
		return "", err
	}
	return findLevel(top, levelOverride)
}

func findLevel(top yamlfile.Fields, override string) (string, error) {
	if override != "" {
		return override, nil
	}
	named := top.Get("level")
	if named.IsNull() {
		return "", named.Errorf("no level is named; add a line such as \"level: harbor.kehai\", or pass --level")
	}
	path := named.Text("text")
	if os.PathSeparator == '/' {
		path = strings.ReplaceAll(path, `\`, "/")
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(named.File), path)
	}
	return path, named.Err()
}

// A FileStamp changes when a file is written. It is zero for one that is missing.
type FileStamp struct{ bytes, modified int64 }

// Stamp returns a file's stamp.
func Stamp(path string) FileStamp {
	info, err := os.Stat(path)
	if err != nil {
		return FileStamp{}
	}
	return FileStamp{info.Size(), info.ModTime().UnixNano()}
}
