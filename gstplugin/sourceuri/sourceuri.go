// Package sourceuri reads pravegasrc's URIs.
package sourceuri

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"reel/store"
)

var errURI = errors.New("write the URI as pravega:///scope/name or pravega://host:port/scope/name, with any settings as ?start-mode=latest")

// A URI may come from a playlist, so it cannot name a file of credentials.
var uriProperties = []string{"controller", "start-mode", "end-mode", "start-timestamp", "end-timestamp", "start-utc", "end-utc"}

// Parse returns the pravegasrc properties that a pravega: URI stands for.
func Parse(uri string) (map[string]string, error) {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "pravega" || parsed.User != nil {
		return nil, errURI
	}
	// A plus sign is far more likely to be a time's offset than a space.
	query, err := url.ParseQuery(strings.ReplaceAll(parsed.RawQuery, "+", "%2B"))
	if err != nil {
		return nil, errURI
	}
	properties := map[string]string{"stream": strings.TrimPrefix(parsed.Path, "/")}
	if !strings.Contains(properties["stream"], "/") && parsed.Host != "" && parsed.Port() == "" {
		properties["stream"] = parsed.Host + parsed.Path
	} else if parsed.Host != "" {
		properties["controller"] = "tcp://" + parsed.Host
	}
	if _, err := store.ParseName(properties["stream"]); err != nil {
		return nil, fmt.Errorf("%w; %w", err, errURI)
	}
	for _, edge := range []string{"start", "end"} {
		if query.Has(edge+"-utc") || query.Has(edge+"-timestamp") {
			properties[edge+"-mode"] = "timestamp"
		}
	}
	for name := range query {
		if !slices.Contains(uriProperties, name) {
			return nil, fmt.Errorf("the URI has an unknown setting %.40q; it takes %s", name, strings.Join(uriProperties, ", "))
		}
		properties[name] = query.Get(name)
	}
	return properties, nil
}
