package statefile

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kehai-mesh/kehai/internal/world"
)

const extension = ".state"

// instancesDir returns the folder beside a world's state file that has those of its instances.
func instancesDir(path string) string { return strings.TrimSuffix(path, extension) + ".instances" }

// Instance returns the state file of one of the world's instances. The world's lock covers it, so it is
// open only while it is read or written. Its name is the id in hex, since some disks ignore case.
func (f *File) Instance(id string) *File {
	return &File{Path: filepath.Join(instancesDir(f.Path), hex.EncodeToString([]byte(id))+extension), brief: true}
}

// Instances returns the saved state of each of the world's instances.
func (f *File) Instances() (saved []*world.SavedState, err error) {
	entries, err := os.ReadDir(instancesDir(f.Path))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		name, isState := strings.CutSuffix(entry.Name(), extension)
		id, err := hex.DecodeString(name)
		if !isState || err != nil {
			continue
		}
		in := f.Instance(string(id))
		state, err := in.Load()
		if err != nil {
			return nil, fmt.Errorf("%s, of instance %.80q, is damaged: %w; put a copy back, or move it away to go on without that instance", in.Path, id, err)
		}
		if state != nil { // or else it was never acknowledged
			saved = append(saved, state)
		}
	}
	return saved, nil
}

// Remove deletes an instance's file.
func (f *File) Remove() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := os.Remove(f.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	syncDir(f.Path)
	return nil
}

// use calls do with the database open.
func (f *File) use(do func() error) error {
	if !f.brief {
		return do()
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o755); err != nil {
		return err
	}
	err := f.open()
	if err == nil {
		err = do()
	}
	err, f.db = errors.Join(err, f.Close()), nil
	return err
}

// retireInstances moves their folder aside, as a fresh start does the world's file.
func retireInstances(path string) error {
	dir := instancesDir(path)
	if entries, _ := os.ReadDir(dir); len(entries) == 0 {
		return nil
	}
	if err := os.RemoveAll(dir + ".old"); err != nil {
		return err
	}
	return os.Rename(dir, dir+".old")
}
