package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

const detourHeaders = "/usr/include/recastnavigation"

// detourTable returns the inline code in each column of the table under a heading of the page.
func detourTable(t *testing.T, title string) (theirs, ours []string) {
	_, section, _ := strings.Cut(readPage(t, "docs/from-detour.md").prose, "\n## "+title+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for line := range strings.Lines(section) {
		if cells := strings.Split(line, "|"); len(cells) == 4 {
			theirs, ours = append(theirs, spans(cells[1])...), append(ours, spans(cells[2])...)
		}
	}
	if len(ours) == 0 {
		t.Fatalf("there is no table under %q", title)
	}
	return theirs, ours
}

// detourClasses has the header of each.
var detourClasses = map[string]string{
	"dtNavMesh": "DetourNavMesh.h", "dtNavMeshQuery": "DetourNavMeshQuery.h", "dtQueryFilter": "DetourNavMeshQuery.h",
	"dtPathCorridor": "DetourPathCorridor.h", "dtCrowd": "DetourCrowd.h", "dtTileCache": "DetourTileCache.h",
}

func TestWhatStandsForDetourExists(t *testing.T) {
	keys := spans(readPage(t, "docs/world-file.md").prose)
	notOurs := []string{"halfExtents", "userId", "yRadians", "error", "float64"}
	_, names := detourTable(t, "What will bite")
	for class := range detourClasses {
		_, ours := detourTable(t, class)
		names = append(names, ours...)
	}
	for _, name := range names {
		isCommand := strings.HasPrefix(name, "kehai ") // TestEveryCommandIsWellFormed has those
		if !isCommand && !exists(t, name) && !slices.Contains(keys, name) && !slices.Contains(notOurs, name) {
			t.Errorf("Kehai has no %s", name)
		}
	}
}

var (
	cppComment = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*`)
	// A member's declaration is indented once, and has a type before its name.
	cppMethod = regexp.MustCompile(`(?m)^\t\w[\w *]*[ *](\w+)\(`)
)

func TestNoCallOfDetourIsLeftOut(t *testing.T) {
	for class, header := range detourClasses {
		text, err := os.ReadFile(filepath.Join(detourHeaders, header))
		if err != nil {
			testenv.Missing(t, "Detour's headers are not installed, as librecast-dev has them")
		}
		body := regexp.MustCompile(`(?s)\nclass ` + class + `\s*\{.*?\npublic:(.*?)\n(private:|\};)`).FindSubmatch(cppComment.ReplaceAll(text, nil))
		if body == nil {
			t.Fatalf("%s has no class %s", header, class)
		}
		var calls []string
		for _, match := range cppMethod.FindAllSubmatch(body[1], -1) {
			calls = append(calls, string(match[1]))
		}
		listed, _ := detourTable(t, class)
		slices.Sort(calls)
		slices.Sort(listed)
		testenv.Equal(t, listed, slices.Compact(calls))
	}
}
