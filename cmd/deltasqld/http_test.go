package main

import (
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/testenv"
)

// startConsole returns the address that the server logged.
func startConsole(t *testing.T, args ...string) string {
	t.Helper()
	var log strings.Builder
	startServerLogging(t, &log, append(args, "--data-dir", t.TempDir())...)
	return regexp.MustCompile(`console=(\S+)`).FindStringSubmatch(log.String())[1]
}

func wantStatus(t *testing.T, client *http.Client, url, host string, status int) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	testenv.Must(t, err)
	request.Host = host
	response, err := client.Do(request)
	testenv.Must(t, err)
	if testenv.Must(t, response.Body.Close()); response.StatusCode != status {
		t.Errorf("%s as %q gives %s, want %d", url, host, response.Status, status)
	}
}

func TestOnlyTheDefaultHTTPAddressGivesWay(t *testing.T) {
	inEmptyDirectory(t)
	if url := startConsole(t); url != "off" {
		t.Errorf("the console is at %s", url)
	}
	// If this fails, another program has the port, which does as well.
	if taken, err := net.Listen("tcp", defaultHTTPAddress); err == nil {
		defer func() { _ = taken.Close() }()
	}
	t.Setenv("DELTASQL_HTTP", "")
	url := startConsole(t, "--http-host", "lake.example")
	if strings.HasSuffix(url, defaultHTTPAddress) {
		t.Skip("the other program has let go of the port")
	}
	wantStatus(t, http.DefaultClient, url, "lake.example", http.StatusOK)
	wantFailure(t, command(t, "", "--http", strings.TrimPrefix(url, "http://")), exitFailure, "pick another with --http")
	wantFailure(t, command(t, "", "--http", "15480"), exitUsage, "a host and a port")
	wantFailure(t, command(t, "", "--http-host", "https://lake.example"), exitUsage, "without a scheme")
}

func TestTheConsoleBeyondLoopback(t *testing.T) {
	inEmptyDirectory(t)
	wantFailure(t, command(t, "", "--http", "0.0.0.0:0"), exitFailure, "no password is set")
	t.Setenv(passwordVariable, "secret")
	wantFailure(t, command(t, "", "--http", "0.0.0.0:0"), exitFailure, "without TLS")

	// It lends its certificate, which is for example.com, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	testenv.Must(t, err)
	both := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})) + string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	url := startConsole(t, "--http", "0.0.0.0:0", "--tls-cert", writeFile(t, "server.pem", both), "--tls-key", "server.pem")
	url = strings.Replace(url, "https://localhost", "https://127.0.0.1", 1)
	for host, status := range map[string]int{"example.com": http.StatusOK, "192.0.2.1:80": http.StatusOK, "other.example": http.StatusForbidden} {
		wantStatus(t, lender.Client(), url, host, status)
	}
	wantStatus(t, lender.Client(), url+"/metrics", "other.example", http.StatusOK)
}
