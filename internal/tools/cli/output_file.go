package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// checkOutput refuses, before any long work, a path that cannot be written or is one of the inputs.
func checkOutput(path string, inputs ...string) error {
	if path == "" {
		return errors.New("-o is empty; name the file to write")
	}
	if path == "-" {
		return errors.New("-o -: this command does not write to standard output; name the file to write")
	}
	if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
		return fmt.Errorf("-o %s: there is no folder %s; create it first", path, filepath.Dir(path))
	}
	existing, err := os.Stat(path)
	if err != nil {
		return nil
	}
	if existing.IsDir() {
		return fmt.Errorf("-o %s: this is a folder; name a file in it", path)
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(existing, info) {
			return fmt.Errorf("-o %s: this would overwrite an input; choose another name", path)
		}
	}
	return nil
}
