package docs

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	heading     = regexp.MustCompile(`^#+ +(.*)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	codeSpan    = regexp.MustCompile("``.*?``|`[^`]*`")
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]+)\)`)
)

// anchors spells the headings as GitHub does.
func (p page) anchors() (anchors []string) {
	for _, l := range p.prose {
		if m := heading.FindStringSubmatch(l.text); m != nil {
			name := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-")
			anchor := name
			for n := 1; slices.Contains(anchors, anchor); n++ {
				anchor = fmt.Sprintf("%s-%d", name, n)
			}
			anchors = append(anchors, anchor)
		}
	}
	return anchors
}

type link struct{ file, anchor string }

// links returns the line's relative links, with their files named from the repository's top.
func (p page) links(l line) (links []link) {
	for _, m := range linkTarget.FindAllStringSubmatch(codeSpan.ReplaceAllString(l.text, ""), -1) {
		switch file, anchor, _ := strings.Cut(m[1], "#"); {
		case strings.Contains(file, "://"):
		case file == "":
			links = append(links, link{p.path, anchor})
		default:
			links = append(links, link{path.Join(path.Dir(p.path), file), anchor})
		}
	}
	return links
}

func TestLinksResolve(t *testing.T) {
	pages := readManual(t)
	anchors := map[string][]string{}
	for _, p := range pages {
		anchors[p.path] = p.anchors()
	}
	for _, p := range pages {
		for _, l := range p.prose {
			for _, to := range p.links(l) {
				if _, err := os.Stat(filepath.Join(root, to.file)); err != nil || !filepath.IsLocal(to.file) {
					t.Errorf("%s: the repository has no %s", p.at(l), to.file)
				} else if to.anchor != "" && !slices.Contains(anchors[to.file], to.anchor) {
					t.Errorf("%s: %s has no heading #%s", p.at(l), to.file, to.anchor)
				}
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	readme := readPage(t, "README.md")
	listed := map[string]bool{readme.path: true}
	for _, l := range readme.prose {
		if links := readme.links(l); strings.HasPrefix(l.text, "| [") && len(links) > 0 {
			listed[links[0].file] = true
		}
	}
	for _, p := range readManual(t) {
		if !listed[p.path] {
			t.Errorf("%s has no row in the README's table of pages", p.path)
		}
	}
}
