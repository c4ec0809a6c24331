package player

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"
)

func TestPagesAndAssetsAreServedUnderAStrictPolicy(t *testing.T) {
	gin.SetMode(gin.TestMode)
	router := gin.New()
	Register(router)
	get := func(url, etag string) *httptest.ResponseRecorder {
		request, reply := httptest.NewRequest(http.MethodGet, url, nil), httptest.NewRecorder()
		request.Header.Set("If-None-Match", etag)
		router.ServeHTTP(reply, request)
		return reply
	}
	for _, url := range []string{"/", "/player?scope=a&stream=b", "/wall", "/clips", "/console/cameras/a/b", "/assets/icon.svg"} {
		reply := get(url, "")
		assert.Equal(t, http.StatusOK, reply.Code, url)
		assert.Contains(t, reply.Header().Get("Content-Security-Policy"), "default-src 'self'", url)
		assert.Equal(t, http.StatusNotModified, get(url, reply.Header().Get("ETag")).Code, url)
	}
	assert.Equal(t, http.StatusNotFound, get("/assets/missing.js", "").Code)
}
