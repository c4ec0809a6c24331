package reeltest

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// ManualExample is the first block of code under a heading of a page in docs/.
func ManualExample(t testing.TB, page, heading string) string {
	text, err := os.ReadFile(filepath.Join(Root(), "docs", page))
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)# " + regexp.QuoteMeta(heading) + "\n.*?```\\w*\n(.*?)```").FindSubmatch(text)
	require.NotNil(t, block, "%s has no example under %q", page, heading)
	return string(block[1])
}
