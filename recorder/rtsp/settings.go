package rtsp

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"slices"
	"strings"
)

// SetProtocols takes the allowed transports, joined by +. TCP is used whenever it is among them.
func (t *Target) SetProtocols(protocols string) error {
	allowed := strings.Split(strings.ToLower(protocols), "+")
	for _, protocol := range allowed {
		if !slices.Contains([]string{"", "tcp", "udp", "udp-mcast", "http", "tls"}, protocol) {
			return fmt.Errorf("camera protocol %q is unknown: use tcp or udp", protocol)
		}
	}
	tcp := protocols == "" || slices.Contains(allowed, "tcp") || slices.Contains(allowed, "tls")
	if t.UDP = !tcp; t.UDP && !slices.Contains(allowed, "udp") {
		return fmt.Errorf("camera protocols %q are not supported: use tcp or udp", protocols)
	}
	if t.UDP && t.URL.Scheme == "rtsps" {
		return fmt.Errorf("camera protocols %q would send an rtsps camera's video unencrypted: use tcp", protocols)
	}
	return nil
}

// SetTLS trusts the certificates in caFile, if one is named. Validation flags of "0" turn checking off.
func (t *Target) SetTLS(caFile, validationFlags string) error {
	t.TLS = &tls.Config{InsecureSkipVerify: validationFlags == "0"}
	if caFile == "" {
		return nil
	}
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return err
	}
	if t.TLS.RootCAs = x509.NewCertPool(); !t.TLS.RootCAs.AppendCertsFromPEM(certificates) {
		return fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	return nil
}
