package demo

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

// Export writes the field's level and world file into dir, which it makes if
// need be, and returns their paths. It replaces no file that differs from them.
func (f *Battlefield) Export(dir string) (levelPath, worldPath string, err error) {
	levelPath, worldPath = filepath.Join(dir, f.World.Name+".kehai"), filepath.Join(dir, f.World.Name+".yaml")
	for path, content := range map[string][]byte{levelPath: f.World.Level.Encode(), worldPath: f.World.Text} {
		if old, err := os.ReadFile(path); err == nil && !bytes.Equal(old, content) {
			return "", "", fmt.Errorf("%s exists and is not the demo's; move it, or export to another folder", path)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", "", err
	}
	if err := f.World.Level.Save(levelPath); err != nil {
		return "", "", err
	}
	return levelPath, worldPath, os.WriteFile(worldPath, f.World.Text, 0o666)
}
