// Package objectstores starts object stores on loopback for tests, each with one empty bucket.
package objectstores

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// The bucket that every server has, and the credentials of those that speak S3.
const (
	Bucket    = "lake"
	AccessKey = "AKIDDELTASQLTEST"
	SecretKey = "secret-key-of-the-tests"
	region    = "us-east-1"
)

// Server is a store that lasts until its test ends.
type Server struct {
	// Location is the bucket's URL, such as s3://lake.
	Location string
	// Endpoint is the server's own URL.
	Endpoint string
	// credentials is lines of the storage configuration.
	credentials string
}

func s3Server(endpoint string) Server {
	return Server{"s3://" + Bucket, endpoint, fmt.Sprintf("region = %q\naccess_key_id = %q\nsecret_access_key = %q\n", region, AccessKey, SecretKey)}
}

// FakeS3 runs gofakes3 inside the test. It needs nothing installed, and honours conditional puts.
func FakeS3(t testing.TB) Server {
	t.Helper()
	memory := s3mem.New()
	if err := memory.CreateBucket(Bucket); err != nil {
		t.Fatal(err)
	}
	return s3Server(serve(t, gofakes3.New(memory).Server()))
}

func serve(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// Behind returns the same store behind a proxy, whose handler may count, delay or spoil requests.
func (s Server) Behind(t testing.TB, handle func(w http.ResponseWriter, r *http.Request, store http.Handler)) Server {
	t.Helper()
	endpoint, err := url.Parse(s.Endpoint)
	if err != nil {
		t.Fatal(err)
	}
	transport := &http.Transport{MaxIdleConnsPerHost: 128, DisableCompression: true}
	t.Cleanup(transport.CloseIdleConnections)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: endpoint.Scheme, Host: endpoint.Host})
	proxy.Transport, proxy.ErrorLog = transport, log.New(io.Discard, "", 0)
	s.Endpoint = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, proxy) })) + endpoint.Path
	return s
}

// Config returns the [[storage]] table that sends a location, such as s.Location, to the server.
func (s Server) Config(location string) string {
	return fmt.Sprintf("[[storage]]\nlocation = %q\nendpoint = %q\n%s", location, s.Endpoint, s.credentials)
}

// ConfigFile writes a file for --storage-config. It covers all of the server's buckets, so that a
// test which names another does not leave the machine.
func (s Server) ConfigFile(t testing.TB) string {
	t.Helper()
	all, err := url.Parse(s.Location)
	if err != nil {
		t.Fatal(err)
	}
	if all.User == nil {
		all.Host = ""
	}
	file := filepath.Join(t.TempDir(), "storage.toml")
	if err := os.WriteFile(file, []byte(s.Config(all.Scheme+"://"+all.Host)), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

// AWSEnvironment returns the variables that send an AWS client, such as delta-rs, to an S3 server and
// keep it from looking for a metadata service.
func (s Server) AWSEnvironment() map[string]string {
	return map[string]string{
		"AWS_ENDPOINT_URL": s.Endpoint, "AWS_REGION": region, "AWS_ACCESS_KEY_ID": AccessKey, "AWS_SECRET_ACCESS_KEY": SecretKey,
		"AWS_ALLOW_HTTP": "true", "AWS_EC2_METADATA_DISABLED": "true",
	}
}
