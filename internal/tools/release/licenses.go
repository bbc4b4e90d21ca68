package release

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var licenseName = regexp.MustCompile(`(?i)(^|\.)(licen[cs]e|copying|notice|patents)([-_][a-z0-9]+)?(\.txt|\.md)?$`)

// The Go fonts' licence is in a file whose name doesn't say so.
const (
	goFonts        = "golang.org/x/image/font/gofont/"
	goFontsLicense = "../ttfs/README"
)

// A linked is what go list says of a package that the programs link.
type linked struct {
	ImportPath, Dir string
	EmbedFiles      []string
	Module          *struct { // nil in the standard library
		Path, Version, Dir string
		Main               bool
	}
}

// licenses returns Kehai's licence, and one file with those of all else that the
// programs link or embed.
func (b *builder) licenses(ctx context.Context, env []string) ([]file, error) {
	own, err := os.ReadFile(filepath.Join(b.root, "LICENSE"))
	if err != nil {
		return nil, err
	}
	paths, err := b.findLicenses(ctx, env)
	if err != nil {
		return nil, err
	}
	others := []byte("Kehai's programs include the following work, under these terms.\n")
	for _, title := range slices.Sorted(maps.Keys(paths)) {
		text, err := os.ReadFile(paths[title])
		if err != nil {
			return nil, err
		}
		others = fmt.Appendf(others, "\n==== %s ====\n\n%s\n", title, bytes.TrimRight(text, "\r\n"))
	}
	return []file{{"LICENSE", 0o644, own}, {"THIRD_PARTY_LICENSES.txt", 0o644, others}}, nil
}

// findLicenses returns the paths of others' licence files, by title.
func (b *builder) findLicenses(ctx context.Context, env []string) (map[string]string, error) {
	goroot, err := b.run(ctx, env, "go", "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	list, err := b.run(ctx, env, "go", "list", "-deps", "-json=ImportPath,Dir,EmbedFiles,Module", programs)
	if err != nil {
		return nil, err
	}
	paths := map[string]string{"Go": filepath.Join(strings.TrimSpace(string(goroot)), "LICENSE")}
	for decoder := json.NewDecoder(bytes.NewReader(list)); decoder.More(); {
		var p linked
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		if p.Module == nil {
			continue
		}
		found, err := p.licenseFiles()
		if err != nil {
			return nil, err
		}
		for _, path := range found {
			within := filepath.ToSlash(strings.TrimPrefix(path, p.Module.Dir))
			paths[strings.TrimSpace(p.Module.Path+within+" "+p.Module.Version)] = path
		}
	}
	return paths, nil
}

// licenseFiles returns those that the package embeds and, unless it is Kehai's,
// those in its folder and the folders above it in its module.
func (p *linked) licenseFiles() ([]string, error) {
	var found []string
	for _, name := range p.EmbedFiles {
		if licenseName.MatchString(filepath.Base(name)) {
			found = append(found, filepath.Join(p.Dir, name))
		}
	}
	if p.Module.Main {
		return found, nil
	}
	for dir := p.Dir; len(dir) >= len(p.Module.Dir); dir = filepath.Dir(dir) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if !entry.IsDir() && licenseName.MatchString(entry.Name()) {
				found = append(found, filepath.Join(dir, entry.Name()))
			}
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s has no licence file, so it may not be handed on", p.Module.Path)
	}
	if strings.HasPrefix(p.ImportPath, goFonts) {
		found = append(found, filepath.Join(p.Dir, goFontsLicense))
	}
	return found, nil
}
