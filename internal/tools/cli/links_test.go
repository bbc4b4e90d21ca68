package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
)

func TestLinksListsWhatAGateTakes(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	level := testlevel.Build(t, 1, testlevel.Rect(-20, 10, -1, 1, 0), testlevel.Rect(12, 20, -1, 1, 0))
	testenv.Check(t, testenv.Must(links.Generate(level, links.Defaults(level)))(t).Save(filepath.Join(y.dir, "yard.kehai")))

	y.expect(0, "links"+yardFiles, map[string]string{"came": "[]", "went": "[]"})
	all := y.expect(0, "links --all"+yardFiles, nil)
	testenv.Equal(t, len(all["came"].([]any)), 1)
	testenv.Equal(t, y.expect(0, "links --shut door"+yardFiles, nil)["went"], all["came"])
	y.expect(0, "links --shut door --min=-5,-1,-1 --max 5,1,1"+yardFiles, map[string]string{"went": "[]"})
	if _, out, _ := y.run("links --shut door" + yardFiles); !strings.Contains(out, "leap") {
		t.Errorf("for people:\n%s", out)
	}
}
