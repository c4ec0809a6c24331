package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"reel/internal/respond"
)

const longestLine = 16 << 20

// Follow reads a feed of server-sent events, until ctx ends or it fails. It calls ready once the feed has begun.
func Follow[T any](ctx context.Context, c Client, path string, ready func(), take func(T) error) error {
	feed, err := c.open(ctx, http.MethodGet, path, jsonType, nil)
	if err != nil {
		return err
	}
	defer feed.Close()
	ready()
	lines := bufio.NewScanner(feed)
	lines.Buffer(nil, longestLine)
	for failed := false; lines.Scan(); failed = lines.Text() == "event: problem" {
		data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !isData {
			continue
		}
		if failed {
			var problem respond.Problem
			return cmp.Or(json.Unmarshal(data, &problem), errors.New(problem.Error))
		}
		var item T
		if err := json.Unmarshal(data, &item); err != nil {
			return err
		}
		if err := take(item); err != nil {
			return err
		}
	}
	return errors.Join(errors.New("the server has ended the feed"), lines.Err())
}
