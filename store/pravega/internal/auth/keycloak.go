package auth

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"time"

	"reel/store"
)

const maxKeycloakReply = 1 << 20

// serviceAccount signs in to Keycloak as the client that a keycloak.json describes.
type serviceAccount struct {
	Server      string `json:"auth-server-url"`
	Realm       string `json:"realm"`
	ClientID    string `json:"resource"`
	Credentials struct {
		Secret string `json:"secret"`
	} `json:"credentials"`

	endpoint *url.URL
	client   *http.Client
}

type grant struct {
	AccessToken string `json:"access_token"`
	ExpiresIn   int64  `json:"expires_in"`
	Error       string `json:"error"`
}

func (env Environment) keycloak(file string) (Header, error) {
	account, err := readServiceAccount(file)
	if err != nil {
		return nil, fmt.Errorf("the Keycloak file %s: %w", file, err)
	}
	// Keycloak may have a public certificate, or one from the cluster's authority.
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if err := env.addAuthorities(roots); err != nil {
		return nil, err
	}
	account.client = &http.Client{
		Timeout:   5 * time.Second,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true},
		// A redirect would take the secret to a place that the file does not name.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return (&Token{Fetch: account.signIn}).Get, nil
}

func readServiceAccount(file string) (*serviceAccount, error) {
	text, err := readText(file)
	if err != nil {
		return nil, err
	}
	account := new(serviceAccount)
	if err := json.Unmarshal(text, account); err != nil {
		return nil, err
	}
	server, err := url.Parse(account.Server)
	if err != nil || server.Host == "" || account.Realm == "" || account.ClientID == "" || account.Credentials.Secret == "" {
		return nil, fmt.Errorf("%w: it needs auth-server-url (a URL), realm, resource and credentials.secret", store.ErrInvalid)
	}
	account.endpoint = server.JoinPath("realms", url.PathEscape(account.Realm), "protocol/openid-connect/token")
	return account, nil
}

// signIn gets the account's own token, and trades it for one that the controller accepts.
func (a *serviceAccount) signIn(ctx context.Context) (string, time.Duration, error) {
	own, err := a.post(ctx, "", url.Values{
		"grant_type": {"client_credentials"}, "client_id": {a.ClientID}, "client_secret": {a.Credentials.Secret},
	})
	if err != nil {
		return "", 0, err
	}
	traded, err := a.post(ctx, own.AccessToken, url.Values{
		"grant_type": {"urn:ietf:params:oauth:grant-type:uma-ticket"}, "audience": {"pravega-controller"},
	})
	return "Bearer " + traded.AccessToken, seconds(traded.ExpiresIn), err
}

func (a *serviceAccount) post(ctx context.Context, bearer string, form url.Values) (grant, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.endpoint.String(), strings.NewReader(form.Encode()))
	if err != nil {
		return grant{}, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if bearer != "" {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	response, err := a.client.Do(request)
	if err != nil {
		return grant{}, fmt.Errorf("%w: Keycloak: %s", store.ErrUnavailable, err.Error())
	}
	defer response.Body.Close()
	var granted grant
	err = json.NewDecoder(io.LimitReader(response.Body, maxKeycloakReply)).Decode(&granted)
	switch code := response.StatusCode; {
	case code == http.StatusBadRequest || code == http.StatusUnauthorized || code == http.StatusForbidden:
		return grant{}, fmt.Errorf("%w: Keycloak at %s refused the client %s: %s %.100q",
			fs.ErrPermission, a.endpoint.Redacted(), a.ClientID, response.Status, granted.Error)
	case code != http.StatusOK || err != nil || granted.AccessToken == "":
		return grant{}, fmt.Errorf("%w: Keycloak at %s answered %s with no token", store.ErrUnavailable, a.endpoint.Redacted(), response.Status)
	}
	return granted, nil
}
