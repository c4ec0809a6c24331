package importer

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reel/store"
)

var extensions = []string{".mp4", ".m4v", ".mov"}

// expand replaces each folder by the MP4 files in and below it, in the order of their names, with 9 before 10.
func expand(paths []string) (files []string, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil {
			return nil, err
		} else if !info.IsDir() {
			files = append(files, path)
			continue
		}
		var found []string
		err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			switch hidden := name != "." && strings.HasPrefix(filepath.Base(name), "."); {
			case err != nil:
				return fmt.Errorf("%s: %w", path, err)
			case hidden && entry.IsDir():
				return fs.SkipDir
			case !hidden && !entry.IsDir() && slices.Contains(extensions, strings.ToLower(filepath.Ext(name))):
				found = append(found, filepath.Join(path, name))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s holds no file that ends in %s", path, strings.Join(extensions, ", "))
		}
		slices.SortStableFunc(found, func(a, b string) int { return strings.Compare(padNumbers(a), padNumbers(b)) })
		files = append(files, found...)
	}
	return files, nil
}

var digits = regexp.MustCompile(`[0-9]+`)

func padNumbers(name string) string {
	return digits.ReplaceAllStringFunc(name, func(number string) string { return fmt.Sprintf("%020s", number) })
}

// surveyAll checks every file before any is imported, since none can be slipped in between others later.
func surveyAll(ctx context.Context, paths []string, byCreation bool) ([]survey, error) {
	files, err := expand(paths)
	if err != nil {
		return nil, err
	}
	surveys := make([]survey, len(files))
	for i, path := range files {
		if surveys[i], err = surveyFile(path, wholeFile); err == nil && byCreation && surveys[i].created.IsZero() {
			err = fmt.Errorf("%w start: the file does not say when it was made, so give --start", store.ErrInvalid)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	if byCreation {
		slices.SortStableFunc(surveys, func(a, b survey) int { return a.created.Compare(b.created) })
	}
	return surveys, nil
}
