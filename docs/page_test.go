// Package docs holds the manual, and the tests that run it. CONTRIBUTING.md has their rules for a writer.
package docs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

// A page is one Markdown file.
type page struct {
	path   string // from the repository's top
	prose  string // all but the blocks
	blocks []block
}

// A block is a fenced block of a page.
type block struct {
	where    string // the page and the line
	language string
	text     string

	file       string // the name that the reader is told to save it under, if any
	notRun     string // why it is not run, if it is not
	inTheClone bool   // its commands start at the repository's top
}

var (
	fileName = regexp.MustCompile(" as `([\\w.-]+\\.\\w+)`:$")
	comment  = regexp.MustCompile(`^<!-- (.*) -->$`)
)

// manual returns every page. Those that take longest to run come first.
func manual(t *testing.T) (pages []page) {
	root := testenv.Root(t)
	for _, pattern := range []string{"examples/*.md", "docs/*.md", "*.md"} {
		for _, file := range testenv.Must(filepath.Glob(filepath.Join(root, pattern)))(t) {
			pages = append(pages, readPage(t, filepath.ToSlash(testenv.Must(filepath.Rel(root, file))(t))))
		}
	}
	return pages
}

func readPage(t *testing.T, path string) page {
	text := testenv.Must(os.ReadFile(filepath.Join(testenv.Root(t), path)))(t)
	return testenv.Must(parsePage(path, string(text)))(t)
}

func parsePage(path, text string) (page, error) {
	p := page{path: path}
	var next block
	var inBlock bool
	var sectionNotRun string
	var depth, notRunDepth int // of the last heading, and of that section's
	for i, line := range strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n") {
		language, fence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch note := comment.FindStringSubmatch(line); {
		case inBlock && fence:
			p.blocks = append(p.blocks, next)
			next, inBlock = block{notRun: sectionNotRun}, false
		case inBlock:
			next.text += line + "\n"
		case fence:
			next.where, next.language, inBlock = fmt.Sprintf("%s:%d", path, i+1), language, true
		case note != nil:
			switch kind, reason, _ := strings.Cut(note[1], ": "); kind {
			case "not run":
				next.notRun = reason
			case "not run, in this section":
				next.notRun, sectionNotRun, notRunDepth = reason, reason, depth
			case "in the clone":
				next.inTheClone = true
			}
		case line != "":
			p.prose += line + "\n"
			if heading.MatchString(line) {
				if depth = strings.Index(line, " "); depth <= notRunDepth {
					sectionNotRun = ""
				}
			}
			next = block{notRun: sectionNotRun}
			if name := fileName.FindStringSubmatch(line); name != nil {
				next.file = name[1]
			}
		}
	}
	if inBlock {
		return p, fmt.Errorf("%s: the block never ends", next.where)
	}
	return p, nil
}

var codeSpan = regexp.MustCompile("`([^`]+)`")

// spans returns the inline code of some prose.
func spans(prose string) (code []string) {
	for _, match := range codeSpan.FindAllStringSubmatch(prose, -1) {
		code = append(code, match[1])
	}
	return code
}

func TestANoteIsAboutOneBlockUnlessItSaysOtherwise(t *testing.T) {
	const text = "Save it as `a.csv`:\n\n~csv\nx\n~\n<!-- not run: slow -->\n~sh\na\n~\n~sh\nb\n~\n" +
		"<!-- not run -->\n~sh\nc\n~\n## A\n<!-- not run, in this section: slower -->\n~sh\nd\n~\n### B\n~sh\ne\n~\n## C\n~sh\nf\n~\n"
	var got []string
	for _, b := range testenv.Must(parsePage("page.md", strings.ReplaceAll(text, "~", "```")))(t).blocks {
		got = append(got, b.file+b.notRun)
	}
	testenv.Equal(t, got, []string{"a.csv", "slow", "", "", "slower", "slower", ""})
}
