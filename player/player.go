// Package player serves the web UI, which is embedded in the binary. The source
// is in src; npm run build bundles it into web/app.
package player

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/klauspost/compress/gzhttp"
)

//go:embed web
var web embed.FS

// Video reaches its elements as blob: URLs, and hls.js runs its worker from one.
const contentSecurityPolicy = "default-src 'self'; media-src 'self' blob:; img-src 'self' blob:; worker-src blob:; " +
	"object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'self'"

// Register adds the app's pages and assets. They hold no data, so they belong outside authentication.
func Register(router gin.IRouter) {
	for _, page := range []string{"/", "/player", "/wall", "/search", "/clips", "/console/*page"} {
		router.GET(page, func(c *gin.Context) { serveFile(c, "index.html") })
	}
	router.GET("/assets/*file", func(c *gin.Context) { serveFile(c, c.Param("file")) })
}

func serveFile(c *gin.Context, name string) {
	name = path.Join("web", name)
	content, err := web.ReadFile(name)
	if err != nil {
		c.String(http.StatusNotFound, "no such file\n")
		return
	}
	c.Header("Content-Security-Policy", contentSecurityPolicy)
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Referrer-Policy", "no-referrer")
	c.Header("Cache-Control", "no-cache")
	c.Header("ETag", fmt.Sprintf(`W/"%.12x"`, sha256.Sum256(content)))
	gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})).ServeHTTP(c.Writer, c.Request)
}
