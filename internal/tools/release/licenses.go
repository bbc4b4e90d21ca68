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
// packages link or embed.
func (b *builder) licenses(ctx context.Context, env []string, packages string) []file {
	paths := b.findLicenses(ctx, env, packages)
	others := []byte("Kehai's programs include the following work, under these terms.\n")
	for _, title := range slices.Sorted(maps.Keys(paths)) {
		others = fmt.Appendf(others, "\n==== %s ====\n\n%s\n", title, bytes.TrimRight(b.read(paths[title]), "\r\n"))
	}
	return []file{{"LICENSE", 0o644, b.read(filepath.Join(b.root, "LICENSE"))}, {"THIRD_PARTY_LICENSES.txt", 0o644, others}}
}

// findLicenses returns the paths of others' licence files, by title.
func (b *builder) findLicenses(ctx context.Context, env []string, packages string) map[string]string {
	goroot := b.run(ctx, env, "go", "env", "GOROOT")
	list := b.run(ctx, env, "go", "list", "-deps", "-json=ImportPath,Dir,EmbedFiles,Module", packages)
	paths := map[string]string{"Go": filepath.Join(strings.TrimSpace(string(goroot)), "LICENSE")}
	for decoder := json.NewDecoder(bytes.NewReader(list)); b.err == nil && decoder.More(); {
		var p linked
		if b.check(decoder.Decode(&p)); p.Module == nil {
			continue
		}
		found, err := p.licenseFiles()
		b.check(err)
		for _, path := range found {
			within := filepath.ToSlash(strings.TrimPrefix(path, p.Module.Dir))
			paths[strings.TrimSpace(p.Module.Path+within+" "+p.Module.Version)] = path
		}
	}
	return paths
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
