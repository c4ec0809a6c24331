package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"reel/internal/respond"
)

// Follow reads a feed of server-sent events, until ctx ends or it fails. It calls ready once the feed has begun.
func Follow[T any](ctx context.Context, c Client, path string, ready func(), take func(T) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	patient := *httpClient
	patient.Timeout = 0
	reply, err := patient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return problemIn(reply.Body, reply.Status)
	}
	ready()
	lines := bufio.NewScanner(reply.Body)
	for failed := false; lines.Scan(); failed = lines.Text() == "event: problem" {
		data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !isData {
			continue
		}
		if failed {
			return problemIn(bytes.NewReader(data), "")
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

func problemIn(body io.Reader, otherwise string) error {
	var problem respond.Problem
	_ = json.NewDecoder(body).Decode(&problem) // a proxy's page is not one
	return fmt.Errorf("the server answered: %s", cmp.Or(problem.Error, otherwise))
}
