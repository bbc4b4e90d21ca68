package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

func TestEveryLinkedFileExists(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]+)[)#]`)
	for _, page := range append(testenv.Must(filepath.Glob("*.md"))(t), "../README.md", "../CONTRIBUTING.md", "../CHANGELOG.md") {
		for _, match := range link.FindAllSubmatch(testenv.Must(os.ReadFile(page))(t), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), string(match[1]))); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
