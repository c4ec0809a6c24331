// Package client calls the appliance's API.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"time"

	"reel/internal/api"
	"reel/internal/manifest"
	"reel/internal/resources"
	"reel/internal/respond"
)

const (
	callTimeout = 2 * time.Minute
	jsonType    = "application/json"
)

var httpClient = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Client talks to one server.
type Client struct {
	URL, Token string
}

// Error is a refusal in the server's own words.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Is matches respond.ErrForbidden, the one cause that its status stands for alone.
func (e *Error) Is(target error) bool {
	return e.Status == http.StatusForbidden && target == respond.ErrForbidden
}

// Path joins segments under the API's prefix, escaping each.
func Path(segments ...string) string {
	path := api.Prefix
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

// Call sends body as JSON and decodes the reply into result. Either may be nil.
func (c Client) Call(ctx context.Context, method, path string, body, result any) error {
	var encoded bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&encoded).Encode(body); err != nil {
			return err
		}
	}
	return c.send(ctx, method, path, jsonType, &encoded, result)
}

// Apply sends the files as they are, so that the server can name file and line in what it refuses.
func (c Client) Apply(ctx context.Context, files []manifest.File, scope string, dryRun bool) (results []resources.Result, err error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, file := range files {
		if err := form.WriteField(file.Name, string(file.Text)); err != nil {
			return nil, err
		}
	}
	if err := form.Close(); err != nil {
		return nil, err
	}
	query := url.Values{"scope": {scope}, "dryRun": {fmt.Sprint(dryRun)}}
	err = c.send(ctx, http.MethodPost, Path("apply")+"?"+query.Encode(), form.FormDataContentType(), &body, &results)
	return results, err
}

func (c Client) send(ctx context.Context, method, path, contentType string, body io.Reader, result any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	reply, err := c.open(ctx, method, path, contentType, body)
	if err != nil {
		return err
	}
	defer reply.Close()
	if result == nil {
		return nil
	}
	return json.NewDecoder(reply).Decode(result)
}

// open returns the body of a reply that tells of success.
func (c Client) open(ctx context.Context, method, path, contentType string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+path, body)
	if err != nil || request.URL.Host == "" {
		return nil, errors.New("give the server as http://host:port or https://host:port")
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("Authorization", "Bearer "+c.Token)
	reply, err := httpClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the server at %s (is reel serve running? --server names another): %w", request.URL.Host, errors.Unwrap(err))
	}
	if reply.StatusCode < http.StatusMultipleChoices {
		return reply.Body, nil
	}
	defer reply.Body.Close()
	var problem respond.Problem
	if json.NewDecoder(reply.Body).Decode(&problem) != nil || problem.Error == "" {
		return nil, fmt.Errorf("the server at %s answered %s", request.URL.Host, reply.Status)
	}
	return nil, &Error{reply.StatusCode, problem.Error}
}
