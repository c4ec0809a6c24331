package client

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"reel/internal/respond"
)

func TestFollowTakesLongItemsAndReportsProblems(t *testing.T) {
	long := strings.Repeat("x", 100<<10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/feed" {
			http.Error(w, `{"error": "not yours"}`, http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, "data: %q\n\nevent: problem\ndata: {\"error\": \"the store is away\"}\n\n", long)
	}))
	defer server.Close()
	var items []string
	follow := func(path string) error {
		return Follow(t.Context(), Client{URL: server.URL + "/"}, path, func() {}, func(item string) error {
			items = append(items, item)
			return nil
		})
	}
	assert.EqualError(t, follow("/feed"), "the store is away")
	assert.ErrorIs(t, follow("/other"), respond.ErrForbidden)
	assert.Equal(t, []string{long}, items)
}
