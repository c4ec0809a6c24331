package logbook

import (
	"log/slog"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestABookKeepsItsLatestLines(t *testing.T) {
	var book Book
	for i := 1; i <= MaxLines+5; i++ {
		book.Add(strconv.Itoa(i))
	}
	require.Len(t, book.After(0), MaxLines)
	assert.Equal(t, "6", book.After(0)[0].Text)
	assert.Len(t, book.After(MaxLines+3), 2)
	assert.Empty(t, book.After(MaxLines+5))
	assert.Len(t, book.After(MaxLines+6), MaxLines, "a number from before a restart")

	book.Add("\x1b[31m" + strings.Repeat("a", 2*MaxLineSize))
	assert.Equal(t, "[31m"+strings.Repeat("a", MaxLineSize-5), book.After(MaxLines + 5)[0].Text)
}

func TestTheBookAndTheServerEachHaveTheirLevel(t *testing.T) {
	var book Book
	var server strings.Builder
	logger := book.Logger(slog.LevelDebug, slog.New(slog.NewTextHandler(&server, nil)))
	logger.Debug("fine")
	logger.Info("coarse")
	assert.Len(t, book.After(0), 2)
	assert.Contains(t, server.String(), "coarse")
	assert.NotContains(t, server.String(), "fine")
}
