package formats

import (
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const mmtileHeaderSize = 20

// mmtileName matches the names that TrinityCore and AzerothCore give tiles: the map's number,
// then two digits for each grid coordinate.
var mmtileName = regexp.MustCompile(`^(\d{3,})_?\d\d_?\d\d\.mmtile`)

// mmtile reads one tile of a TrinityCore or AzerothCore map.
func (r *reader) mmtile(data []byte) error {
	t, err := r.parseMMTile(data)
	if err != nil {
		return err
	}
	return r.addTiles([]*tile{t})
}

// parseMMTile finds the tile from the end of the file, because the header's length varies.
func (r *reader) parseMMTile(data []byte) (*tile, error) {
	if len(data) < mmtileHeaderSize || string(data[:4]) != "PAMM" {
		return nil, damaged("the .mmtile header is missing or cut short")
	}
	size := int64(binary.LittleEndian.Uint32(data[12:]))
	if size > int64(len(data)-mmtileHeaderSize) {
		return nil, damaged("it is cut short, with %d of its tile's %d bytes", len(data)-mmtileHeaderSize, size)
	}
	t, _, err := r.parseTile(data[int64(len(data))-size:], binary.LittleEndian, stockCorners, false)
	return t, err
}

// tileFolder reads the tiles of one map: all in the folder at r.path, or those that belong to
// the .mmap file there.
func (r *reader) tileFolder() error {
	paths, err := tilePaths(r.path)
	if err != nil {
		return err
	}
	var tiles []*tile
	for _, path := range paths {
		data, err := r.readAnother(path)
		if err != nil {
			return err
		}
		t, err := r.parseMMTile(data)
		if err != nil {
			return fmt.Errorf("%s: %w", filepath.Base(path), err)
		}
		tiles = append(tiles, t)
	}
	return r.addTiles(tiles)
}

// tilePaths lists one map's tiles, in order of name.
func tilePaths(path string) ([]string, error) {
	folder, wanted := path, ""
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		folder = filepath.Dir(path)
		wanted = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var paths []string
	found := map[string]bool{}
	for _, entry := range entries {
		name := strings.TrimSuffix(strings.ToLower(entry.Name()), ".gz")
		if entry.IsDir() || strings.HasPrefix(name, ".") || !strings.HasSuffix(name, ".mmtile") {
			continue
		}
		number := ""
		if match := mmtileName.FindStringSubmatch(name); match != nil {
			number = match[1]
		}
		if wanted == "" || number == wanted {
			paths = append(paths, filepath.Join(folder, entry.Name()))
			found[number] = true
		}
	}
	delete(found, "")
	switch {
	case len(paths) == 0 && wanted != "":
		return nil, fmt.Errorf("no .mmtile files of map %s are beside it; keep the map's files in one folder", wanted)
	case len(paths) == 0:
		return nil, fmt.Errorf("%w: a folder with no .mmtile files; name a navmesh file, or a folder of one map's tiles", ErrUnsupported)
	case len(found) > 1:
		example := filepath.Join(folder, slices.Sorted(maps.Keys(found))[0]+".mmap")
		return nil, fmt.Errorf("the folder holds tiles of %d maps; choose one by its .mmap file, such as %s", len(found), example)
	}
	return paths, nil
}
