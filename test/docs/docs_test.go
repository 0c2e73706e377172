// Package docs tests the manual: its links, its length, and the list of error reasons.
// The commands in it are run by test/install.
package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
)

const root = "../.."

// generatedMark begins the comment after which a page is written by `make generate`.
const generatedMark = "<!-- The rest "

var (
	checkout = os.DirFS(root)

	codeBlock = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan  = regexp.MustCompile("`[^`]*`")
	link      = regexp.MustCompile(`\]\(([^)]+)\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// mention is a page's path in a comment, a help text or an alert's runbook_url.
	mention = regexp.MustCompile(`(?:^|[\s"(/])(docs/[\w/-]+\.md(?:#[\w-]+)?)`)
	// notInAnchor is what GitHub drops from a heading.
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := fs.ReadFile(checkout, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// files returns the files under some folders whose names have one of the endings. It leaves out test data.
func files(t *testing.T, folders []string, endings ...string) (names []string) {
	t.Helper()
	for _, folder := range folders {
		err := fs.WalkDir(checkout, folder, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "testdata" {
				return fs.SkipDir
			}
			if slices.Contains(endings, path.Ext(name)) {
				names = append(names, name)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return names
}

func pages(t *testing.T) []string { return files(t, []string{"docs"}, ".md") }

// targets returns where a page's links into the checkout lead, as paths from the root with any #anchor.
func targets(t *testing.T, page string) (found []string) {
	prose := codeSpan.ReplaceAllString(codeBlock.ReplaceAllString(read(t, page), ""), "")
	for _, match := range link.FindAllStringSubmatch(prose, -1) {
		switch target := match[1]; {
		case strings.HasPrefix(target, "#"):
			found = append(found, page+target)
		case !strings.Contains(target, "://"):
			found = append(found, path.Join(path.Dir(page), target))
		}
	}
	return found
}

func exists(t *testing.T, target string) bool {
	name, anchor, hasAnchor := strings.Cut(target, "#")
	if _, err := fs.Stat(checkout, name); err != nil || !hasAnchor {
		return err == nil
	}
	headings := heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(read(t, name), ""), -1)
	return slices.ContainsFunc(headings, func(match []string) bool {
		return anchor == strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
	})
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, page := range append(pages(t), "README.md", "CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md") {
		for _, target := range targets(t, page) {
			if !exists(t, target) {
				t.Errorf("%s links to %s, which does not exist", page, target)
			}
		}
	}
	folders := []string{"cmd", "dashboards", "demo", "deploy", "internal", "pkg", "tools"}
	for _, file := range files(t, folders, ".go", ".html", ".json", ".tpl", ".txt", ".yaml") {
		for _, match := range mention.FindAllStringSubmatch(read(t, file), -1) {
			if !exists(t, match[1]) {
				t.Errorf("%s names %s, which does not exist", file, match[1])
			}
		}
	}
}

func TestREADMEListsEveryPage(t *testing.T) {
	listed := targets(t, "README.md")
	for _, page := range pages(t) {
		if !slices.Contains(listed, page) {
			t.Errorf("README.md has no link to %s", page)
		}
	}
}

// Examples count as words, and a table's bars do not.
func TestManualStaysShort(t *testing.T) {
	const limit = 20_000
	words := 0
	for _, page := range pages(t) {
		written, _, _ := strings.Cut(read(t, page), generatedMark)
		for word := range strings.FieldsSeq(written) {
			if strings.ContainsFunc(word, unicode.IsLetter) || strings.ContainsFunc(word, unicode.IsDigit) {
				words++
			}
		}
	}
	t.Logf("docs/ has %d words that are not generated", words)
	if words > limit {
		t.Errorf("that is more than %d", limit)
	}
}
