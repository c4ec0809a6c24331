// Package api is the REST API under /api/v1. openapi.yaml describes it.
package api

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"reel/deepstream/event"
	"reel/internal/access"
	"reel/internal/catalog"
	"reel/internal/clips"
	"reel/internal/diskguard"
	"reel/internal/fleet"
	"reel/internal/manifest"
	"reel/internal/resources"
	"reel/internal/respond"
	"reel/internal/standing"
	"reel/internal/trail"
	"reel/store"
)

// Prefix starts every path.
const Prefix = "/api/v1"

const (
	largestJSON = 64 << 10
	bodyTimeout = time.Minute
)

//go:embed openapi.yaml
var description []byte

// Service answers the routes.
type Service struct {
	Access   *access.Control
	Registry *resources.Registry
	Fleet    *fleet.Fleet
	Readers  *catalog.Readers
	Trail    *trail.Trail
	Clips    *clips.Library
	Webhooks *standing.Webhooks
	Disk     *diskguard.Guard
	// Overwrite says that a full disk costs the oldest video, not the newest.
	Overwrite bool
	// Problems lists what is wrong with the appliance as a whole.
	Problems func() []string

	probes chan struct{}
}

// request is a call by someone who is signed in.
type request struct {
	*gin.Context
	*Service
	caller *access.Caller
}

// Register adds the routes, with their authentication.
func (s *Service) Register(router gin.IRouter) {
	s.probes = make(chan struct{}, mostProbes)
	open := router.Group(Prefix, func(c *gin.Context) { c.Header("Cache-Control", "no-store") })
	open.GET("/openapi.yaml", func(c *gin.Context) { c.Data(http.StatusOK, "application/yaml", description) })
	open.GET("/event.schema.json", func(c *gin.Context) { c.Data(http.StatusOK, "application/schema+json", event.Schema) })
	open.POST("/session", respond.Handle(s.signIn))
	open.GET("/sign-in", respond.Handle(s.redeemTicket))

	signedIn := open.Group("", s.Access.SignedIn())
	signedIn.GET("/session", s.anywhere(access.Viewer, request.session))
	signedIn.DELETE("/session", s.anywhere(access.Viewer, request.signOut))
	signedIn.PUT("/session/password", s.anywhere(access.Viewer, request.changePassword))
	signedIn.POST("/tickets", s.anywhere(access.Viewer, request.ticket))
	signedIn.GET("/status", s.anywhere(access.Viewer, request.status))
	signedIn.GET("/scopes", s.anywhere(access.Viewer, request.scopes))
	signedIn.POST("/apply", s.anywhere(access.Operator, request.apply))
	signedIn.GET("/audit", s.anywhere(access.Admin, request.audit))
	signedIn.GET("/users", s.anywhere(access.Admin, accounts(access.User)))
	signedIn.PUT("/users/:name", s.anywhere(access.Admin, request.putUser))
	signedIn.DELETE("/users/:name", s.anywhere(access.Admin, deleteAccount(access.User)))
	signedIn.GET("/tokens", s.anywhere(access.Admin, accounts(access.Token)))
	signedIn.POST("/tokens", s.anywhere(access.Admin, request.createToken))
	signedIn.DELETE("/tokens/:name", s.anywhere(access.Admin, deleteAccount(access.Token)))

	scope := signedIn.Group("/scopes/:scope")
	scope.POST("/probe", s.inScope(access.Operator, request.probe))
	scope.GET("/streams", s.inScope(access.Viewer, request.streams))
	scope.DELETE("/streams/:stream", s.inScope(access.Admin, request.deleteStream))
	scope.POST("/streams/:stream/links", s.inScope(access.Viewer, request.link))
	scope.GET("/clips", s.inScope(access.Viewer, request.listClips))
	scope.POST("/clips", s.inScope(access.Operator, request.createClip))
	scope.DELETE("/clips/:name", s.inScope(access.Operator, request.deleteClip))
	scope.GET("/webhooks", s.inScope(access.Admin, request.listWebhooks))
	scope.PUT("/webhooks/:name", s.inScope(access.Admin, request.putWebhook))
	scope.DELETE("/webhooks/:name", s.inScope(access.Admin, request.deleteWebhook))

	for _, kind := range manifest.Kinds {
		routes, plural, reader := kindRoutes{kind}, "/"+kind.Noun()+"s", readerOf(kind)
		signedIn.GET(plural, s.anywhere(reader, routes.list))
		scope.GET(plural, s.inScope(reader, routes.list))
		scope.GET(plural+"/:name", s.inScope(reader, routes.get))
		scope.PUT(plural+"/:name", s.inScope(access.Operator, routes.put))
		scope.DELETE(plural+"/:name", s.inScope(access.Operator, routes.delete))
		if kind != manifest.KindSecret {
			scope.POST(plural+"/:name/start", s.inScope(access.Operator, routes.start))
			scope.POST(plural+"/:name/stop", s.inScope(access.Operator, routes.stop))
			scope.GET(plural+"/:name/logs", s.inScope(access.Operator, routes.logs))
		}
	}
}

// inScope needs a role in the path's scope.
func (s *Service) inScope(role access.Role, handler func(request) error) gin.HandlerFunc {
	return respond.Handle(func(c *gin.Context) error {
		caller, scope := access.CallerOf(c), c.Param("scope")
		if err := store.ValidateScope(scope); err != nil {
			return err
		}
		if err := caller.Require(scope, role); err != nil {
			return err
		}
		if !caller.MayList(scope) {
			return fmt.Errorf("%w: scope %s holds Reel's own data", respond.ErrForbidden, scope)
		}
		return handler(request{c, s, caller})
	})
}

// anywhere needs a role in some scope. The handler keeps to the scopes where the caller has it.
func (s *Service) anywhere(role access.Role, handler func(request) error) gin.HandlerFunc {
	return respond.Handle(func(c *gin.Context) error {
		caller := access.CallerOf(c)
		if caller.Roles().Highest() < role {
			return fmt.Errorf("%w: this needs the role %s", respond.ErrForbidden, role)
		}
		return handler(request{c, s, caller})
	})
}

func (r request) reply(value any) error {
	r.JSON(http.StatusOK, value)
	return nil
}

// done records a change that has been made, and answers with no content.
func (r request) done(action, scope, target string) error {
	r.caller.Audit(r.Request.Context(), action, scope, target, "")
	r.Status(http.StatusNoContent)
	return nil
}

// limitBody bounds the body's size, and the time that it may take to arrive.
func limitBody(c *gin.Context, size int64) {
	_ = http.NewResponseController(c.Writer).SetReadDeadline(time.Now().Add(bodyTimeout)) // both protocols support it
	c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, size)
}

func bodyError(err error) error {
	if tooLarge, is := errors.AsType[*http.MaxBytesError](err); is {
		return fmt.Errorf("the request is %w (at most %d KiB)", store.ErrTooLarge, tooLarge.Limit>>10)
	}
	if _, is := errors.AsType[*json.SyntaxError](err); is { // it quotes part of the body
		return fmt.Errorf("%w request: the body is not JSON", store.ErrInvalid)
	}
	if err == nil || errors.Is(err, store.ErrInvalid) {
		return err
	}
	return fmt.Errorf("%w request: %w", store.ErrInvalid, err)
}

// readJSON takes no body for an empty object.
func readJSON(c *gin.Context, into any) error {
	if c.Request.ContentLength == 0 {
		return nil
	}
	limitBody(c, largestJSON)
	decoder := json.NewDecoder(c.Request.Body)
	decoder.DisallowUnknownFields()
	return bodyError(decoder.Decode(into))
}

// number reads an optional parameter.
func (r request) number(name string, fallback, most int64) (int64, error) {
	text := r.Query(name)
	if text == "" {
		return fallback, nil
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil || number < 0 || number > most {
		return 0, fmt.Errorf("%w %s %.30q: use a whole number from 0 to %d", store.ErrInvalid, name, text, most)
	}
	return number, nil
}
