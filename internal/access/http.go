package access

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"reel/internal/respond"
)

const callerKey = "reel/access.Caller"

var (
	errCrossSite = fmt.Errorf("%w: the request comes from another site's page", respond.ErrForbidden)
	sameOrigin   = http.NewCrossOriginProtection()
)

// CallerOf is the caller that one of Control's middlewares has admitted.
func CallerOf(c *gin.Context) *Caller { return c.MustGet(callerKey).(*Caller) }

// SignedIn is the middleware for routes that need an account.
func (c *Control) SignedIn() gin.HandlerFunc {
	return respond.Handle(func(request *gin.Context) error {
		caller, err := c.identify(request)
		request.Set(callerKey, caller)
		return err
	})
}

// Watching is the middleware for playback. It also admits a signed link and, if reading is
// public, anyone. Only those two may be used by other sites. The handler must still call Caller.Watch.
func (c *Control) Watching() gin.HandlerFunc {
	return respond.Handle(func(request *gin.Context) (err error) {
		var caller *Caller
		link := request.Query(LinkParameter)
		reading := request.Request.Method == http.MethodGet || request.Request.Method == http.MethodHead
		if reading && (link != "" || c.config.PublicRead) {
			request.Header("Access-Control-Allow-Origin", "*")
		}
		if reading && link != "" {
			caller, err = c.Link(request.ClientIP(), link)
		} else if caller, err = c.identify(request); err != nil && reading && c.config.PublicRead {
			request.Writer.Header().Del("WWW-Authenticate")
			caller, err = c.Anonymous(request.ClientIP()), nil
		}
		request.Set(callerKey, caller)
		return err
	})
}

// CheckOrigin refuses what another site's page makes a browser send. Unlike
// most such checks it covers GET, which can start an export or a WebSocket.
func CheckOrigin(request *http.Request) error {
	if sameOrigin.Check(&http.Request{Method: http.MethodPost, Host: request.Host, URL: request.URL, Header: request.Header}) != nil {
		return errCrossSite
	}
	return nil
}

func (c *Control) identify(request *gin.Context) (caller *Caller, err error) {
	address := request.ClientIP()
	scheme, token, _ := strings.Cut(request.GetHeader("Authorization"), " ")
	name, password, isBasic := request.Request.BasicAuth()
	cookie, _ := request.Cookie(c.cookie)
	switch {
	case !isBasic && !strings.EqualFold(scheme, "Bearer") && cookie == "":
		err = errNoCredentials
	case CheckOrigin(request.Request) != nil:
		return nil, errCrossSite
	case isBasic:
		caller, err = c.Credentials(request.Request.Context(), address, name, password)
	case strings.EqualFold(scheme, "Bearer"):
		caller, err = c.Credentials(request.Request.Context(), address, "", strings.TrimSpace(token))
	default:
		caller, err = c.unseal(sessionPurpose, address, cookie)
	}
	if err != nil {
		request.Header("WWW-Authenticate", challengeFor(request.Request))
	}
	return caller, err
}

// challengeFor asks players for Basic, which they send only when asked. A browser would put a dialog over the sign-in page.
func challengeFor(request *http.Request) string {
	if strings.HasPrefix(request.UserAgent(), "Mozilla/") {
		return `Bearer realm="Reel"`
	}
	return `Basic realm="Reel", charset="UTF-8"`
}
