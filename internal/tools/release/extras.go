package release

import (
	_ "embed"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"

	"github.com/kehai-mesh/kehai/internal/tools/demo/town"
)

//go:embed readme.md
var programsReadme string

// sample returns the demo's town, as a world to try.
func (b *builder) sample() []file {
	level, err := town.Level()
	if b.check(err); err != nil {
		return nil
	}
	return []file{{"sample/town.yaml", 0o644, []byte(town.WorldFile)}, {"sample/town.kehai", 0o644, level.Encode()}}
}

var localLink = regexp.MustCompile(`\[([^\]]+)\]\([^):]+\)`)

// readme makes a README of pages of the manual, without their links to its other pages.
func (b *builder) readme(pages ...string) file {
	text := []byte("Kehai " + b.Version + ". These pages are from its manual, which is in `docs/` of its source.\n")
	for _, page := range pages {
		text = append(append(text, '\n'), localLink.ReplaceAll(b.read(filepath.Join(b.root, "docs", page)), []byte("$1"))...)
	}
	return file{"README.md", 0o644, text}
}

// folder returns the files under a folder of the checkout, with paths under another.
func (b *builder) folder(from, to string) (files []file) {
	dir := filepath.Join(b.root, from)
	b.check(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, file{path.Join(to, name), 0o644, b.read(filepath.Join(dir, name))})
		}
		return err
	}))
	return files
}

// inTemporaryFolder calls do with a new folder, which it then removes.
func (b *builder) inTemporaryFolder(do func(dir string)) {
	dir, err := os.MkdirTemp("", "kehai-release")
	if b.check(err); err == nil {
		defer os.RemoveAll(dir)
		do(dir)
	}
}
