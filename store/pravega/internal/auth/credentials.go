// Package auth finds the credentials for a Pravega cluster, in the places where
// Pravega's Rust client looks for them, and keeps tokens fresh.
package auth

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	certPathVariable = "pravega_client_tls_cert_path"
	prefix           = "pravega_client_auth_"
)

// Header gives the value of an Authorization header.
type Header func(context.Context) (string, error)

// Environment looks a variable up, as os.Getenv does.
type Environment func(name string) string

// Credentials prefers keycloakFile to the environment. Without credentials it returns nil.
func (env Environment) Credentials(keycloakFile string) (Header, error) {
	if file := cmp.Or(keycloakFile, env("KEYCLOAK_SERVICE_ACCOUNT_FILE")); file != "" {
		return env.keycloak(file)
	}
	switch method := env(prefix + "method"); strings.ToLower(method) {
	case "":
		return nil, nil
	case "basic":
		return env.basic()
	case "bearer":
		if file := env(prefix + "keycloak"); file != "" {
			return env.keycloak(file)
		}
		return nil, errors.New(prefix + "method is Bearer, so " + prefix + "keycloak must name a keycloak.json")
	default:
		return nil, fmt.Errorf("%smethod is %.20q, but must be Basic or Bearer", prefix, method)
	}
}

func (env Environment) basic() (Header, error) {
	token := strings.TrimSpace(env(prefix + "token"))
	if token == "" {
		user, password := env(prefix+"username"), env(prefix+"password")
		if user == "" || password == "" {
			return nil, errors.New(prefix + "method is Basic, so " + prefix + "username and " + prefix + "password must be set")
		}
		token = base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	}
	if _, err := base64.StdEncoding.DecodeString(token); err != nil {
		return nil, errors.New(prefix + "token must be user:password in base64")
	}
	return func(context.Context) (string, error) { return "Basic " + token, nil }, nil
}

// ClusterTLS trusts the authorities that the environment names, or else the system's.
func (env Environment) ClusterTLS() (*tls.Config, error) {
	if env(certPathVariable) == "" {
		return &tls.Config{}, nil
	}
	roots := x509.NewCertPool()
	return &tls.Config{RootCAs: roots}, env.addAuthorities(roots)
}

// addAuthorities adds the certificates of the file or folder that the environment names, if it does.
func (env Environment) addAuthorities(roots *x509.CertPool) error {
	path := env(certPathVariable)
	if path == "" {
		return nil
	}
	files := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		files = nil
		for _, entry := range entries {
			// A mounted Kubernetes secret holds folders, and links to them, beside its files.
			file := filepath.Join(path, entry.Name())
			if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
				files = append(files, file)
			}
		}
	}
	found := false
	for _, file := range files {
		text, err := readText(file)
		if err != nil {
			return fmt.Errorf("%s: %w", certPathVariable, err)
		}
		found = roots.AppendCertsFromPEM(text) || found
	}
	if !found {
		return fmt.Errorf("%s: there is no PEM certificate in %s", certPathVariable, path)
	}
	return nil
}

// readText drops the byte order mark that some editors add.
func readText(file string) ([]byte, error) {
	text, err := os.ReadFile(file)
	return []byte(strings.TrimPrefix(string(text), "\uFEFF")), err
}
