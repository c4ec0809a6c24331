// Package respond turns errors into HTTP replies, the same way for every route.
package respond

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/gin-gonic/gin"

	"reel/store"
	"reel/video"
)

// ErrForbidden refuses a caller who is known, but lacks the right.
var ErrForbidden = errors.New("not allowed")

// ErrUnauthenticated refuses a caller who is not known.
var ErrUnauthenticated = errors.New("not signed in")

// ErrTooManyRequests asks a caller to wait.
var ErrTooManyRequests = errors.New("slow down")

type reworded struct {
	message string
	cause   error
}

func (e reworded) Error() string { return e.message }
func (e reworded) Unwrap() error { return e.cause }

// Because is an error that gets the status of cause, and says only its own words.
func Because(cause error, format string, arguments ...any) error {
	return reworded{fmt.Sprintf(format, arguments...), cause}
}

// Problem is the body of every error reply.
type Problem struct {
	Error string `json:"error"`
}

var statuses = []struct {
	cause  error
	status int
}{
	{ErrUnauthenticated, http.StatusUnauthorized},
	{ErrTooManyRequests, http.StatusTooManyRequests},
	{ErrForbidden, http.StatusForbidden},
	{store.ErrInvalid, http.StatusBadRequest},
	{video.ErrMisaligned, http.StatusBadRequest},
	{store.ErrNotFound, http.StatusNotFound},
	{video.ErrNoVideo, http.StatusNotFound},
	{store.ErrOutOfRange, http.StatusRequestedRangeNotSatisfiable},
	{video.ErrUnsupported, http.StatusUnprocessableEntity},
	{store.ErrTooLarge, http.StatusRequestEntityTooLarge},
	{store.ErrOwned, http.StatusConflict},
	{store.ErrConflict, http.StatusConflict},
	{store.ErrNotEmpty, http.StatusConflict},
	{store.ErrSealed, http.StatusConflict},
	{store.ErrUnavailable, http.StatusServiceUnavailable},
	{context.Canceled, http.StatusServiceUnavailable},
}

// Status is the HTTP status that fits an error.
func Status(err error) int {
	if store.IsTruncated(err) {
		return http.StatusGone
	}
	for _, known := range statuses {
		if errors.Is(err, known.cause) {
			return known.status
		}
	}
	return http.StatusInternalServerError
}

// Handle adapts a handler that returns its error. If the reply has begun, the
// connection is cut, so that no client takes half a reply for a whole one.
func Handle(handler func(*gin.Context) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		err := handler(c)
		if err == nil {
			return
		}
		status := Status(err)
		if status == http.StatusInternalServerError && c.Request.Context().Err() == nil {
			slog.Error("request failed", "path", c.Request.URL.Path, "error", err)
		}
		if c.Writer.Written() {
			panic(http.ErrAbortHandler)
		}
		for _, header := range []string{"Content-Type", "Content-Length", "Content-Encoding", "Content-Disposition"} {
			c.Writer.Header().Del(header)
		}
		c.Header("Cache-Control", "no-store")
		c.AbortWithStatusJSON(status, Problem{Error: err.Error()})
	}
}
