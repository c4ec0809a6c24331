package pravega

import (
	"fmt"
	"net"
	"strconv"
	"strings"

	"reel/store"
)

// The schemes of Pravega's own clients, and whether each means TLS.
var schemes = map[string]bool{"tcp": false, "pravega": false, "tls": true, "ssl": true, "tcps": true, "pravegas": true}

func parseURI(uri string) (address string, secure bool, err error) {
	if strings.ContainsAny(uri, "@?") {
		// Such a URI may hold a password, so it is not repeated.
		return "", false, fmt.Errorf("%w Pravega address: give only [scheme://]host:port, and put credentials in "+
			"pravega_client_auth_method, _username and _password", store.ErrInvalid)
	}
	scheme, address, found := strings.Cut(strings.TrimSpace(uri), "://")
	if !found {
		scheme, address = "tcp", scheme
	}
	address = strings.TrimSuffix(address, "/")
	secure, known := schemes[strings.ToLower(scheme)]
	host, port, _ := net.SplitHostPort(address)
	number, _ := strconv.ParseUint(port, 10, 32)
	if !known || host == "" || strings.ContainsAny(host, "/,%# ") || number == 0 || number > 65535 {
		return "", false, fmt.Errorf("%w Pravega address %.300q: write it as tcp://host:port or tls://host:port", store.ErrInvalid, uri)
	}
	return address, secure, nil
}
