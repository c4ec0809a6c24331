// Package connect opens the store that a URI names. It is the only place that
// tells the back ends apart.
package connect

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"reel/store"
	"reel/store/local"
	"reel/store/pravega"
)

// Options may all be left zero.
type Options struct {
	// KeycloakFile has a Pravega cluster's credentials.
	KeycloakFile string
	// Anonymous withholds all credentials from the cluster, those in the environment too.
	Anonymous bool
	// FolderID is the identity that a folder must have. See local.Options.
	FolderID string
	Logger   *slog.Logger
}

// Open takes file:///dir (or a path that starts with / or .) for the embedded
// store, and anything else for a Pravega controller. It contacts no server.
func Open(ctx context.Context, uri string, options Options) (store.Store, error) {
	folder, isFolder, err := Folder(uri)
	if err != nil {
		return nil, err
	}
	var opened store.Store
	if isFolder {
		opened, err = local.Open(folder, local.Options{ID: options.FolderID})
	} else {
		settings := pravega.Options{KeycloakFile: options.KeycloakFile, Logger: options.Logger}
		if options.Anonymous {
			settings.KeycloakFile, settings.Getenv = "", certificatesOnly
		}
		opened, err = pravega.Open(ctx, uri, settings)
	}
	if err != nil {
		return nil, err
	}
	return opened, nil
}

func certificatesOnly(name string) string {
	if name != "pravega_client_tls_cert_path" {
		return ""
	}
	return os.Getenv(name)
}

// Folder returns the folder of an embedded store's URI.
func Folder(uri string) (folder string, isFolder bool, err error) {
	if strings.HasPrefix(uri, "/") || strings.HasPrefix(uri, ".") {
		return uri, true, nil
	}
	if !strings.HasPrefix(uri, "file:") {
		return "", false, nil
	}
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Host != "" || !filepath.IsAbs(parsed.Path) || parsed.RawQuery+parsed.Fragment != "" {
		return "", false, fmt.Errorf("%w store %q: write a folder as file:///path/to/folder, with three slashes and with %%, ? and # escaped", store.ErrInvalid, uri)
	}
	return parsed.Path, true, nil
}

// FolderURI is the inverse of Folder, for an absolute path.
func FolderURI(folder string) string { return (&url.URL{Scheme: "file", Path: folder}).String() }
