package simulator

import (
	"cmp"
	"crypto/md5"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bluenviron/gortsplib/v4/pkg/base"
)

// FaultPassword is the password of a camera with the fault auth-variants, if Config sets none.
const FaultPassword = "p@ss#w%rd^/1"

const realm = "Reel simulator"

var digestField = regexp.MustCompile(`(\w+)\s*=\s*(?:"([^"]*)"|([^\s,]*))`)

// authScheme is a variant of auth-variants.
type authScheme string

func (s authScheme) hasQOP() bool { return strings.HasSuffix(string(s), "-qop") }

func (s authScheme) algorithm() string {
	if strings.HasPrefix(string(s), "sha256") {
		return "SHA-256"
	}
	return "MD5"
}

func (s authScheme) hash(parts ...string) string {
	text := []byte(strings.Join(parts, ":"))
	if s.algorithm() == "MD5" {
		return fmt.Sprintf("%x", md5.Sum(text))
	}
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

func (s authScheme) challenge(nonce string) string {
	if s == "basic" {
		return fmt.Sprintf("Basic realm=%q", realm)
	}
	challenge := fmt.Sprintf("Digest realm=%q, nonce=%q", realm, nonce)
	if s != "md5" { // the oldest form names no algorithm
		challenge += ", algorithm=" + s.algorithm()
	}
	if s.hasQOP() {
		challenge += `, qop="auth"`
	}
	return challenge
}

// accepts checks Basic (RFC 7617) or Digest (RFC 7616). gortsplib's own check knows no qop.
func (s authScheme) accepts(request *base.Request, user, password, nonce string) bool {
	kind, credentials, _ := strings.Cut(headerValue(request, "Authorization"), " ")
	if s == "basic" {
		return strings.EqualFold(kind, "Basic") && sameSecret(credentials, base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
	}
	fields := map[string]string{}
	for _, match := range digestField.FindAllStringSubmatch(credentials, -1) {
		fields[strings.ToLower(match[1])] = match[2] + match[3]
	}
	uri, err := base.ParseURL(fields["uri"])
	if err != nil || uri.String() != request.URL.String() || !strings.EqualFold(kind, "Digest") ||
		fields["username"] != user || !strings.EqualFold(cmp.Or(fields["algorithm"], "MD5"), s.algorithm()) {
		return false
	}
	parts := []string{s.hash(user, realm, password), nonce}
	if s.hasQOP() {
		parts = append(parts, fields["nc"], fields["cnonce"], "auth")
	}
	return sameSecret(fields["response"], s.hash(append(parts, s.hash(string(request.Method), fields["uri"]))...))
}

func sameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// authenticate returns the challenge for a request that lacks the right credentials.
func (c *connection) authenticate(request *base.Request) *reply {
	password, schemes := c.server.config.Password, []string{"basic"}
	if f := c.fault(authVariants); f != nil {
		password, schemes = cmp.Or(password, FaultPassword), f.variants
	}
	if password == "" || slices.ContainsFunc(schemes, func(s string) bool {
		return authScheme(s).accepts(request, c.server.config.User, password, c.nonce)
	}) {
		return nil
	}
	if headerValue(request, "Authorization") != "" {
		c.camera.ledger.update(func(l *Ledger) { l.AuthFailures++ })
	}
	refusal := failure(base.StatusUnauthorized, "Unauthorized")
	for _, s := range schemes {
		refusal.add("WWW-Authenticate", authScheme(s).challenge(c.nonce))
	}
	return refusal
}
