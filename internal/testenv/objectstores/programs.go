package objectstores

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/internal/testenv"
)

// The account that Azurite is given.
const (
	azureAccount = "deltasqltest"
	AzureKey     = "YXp1cmUta2V5LW9mLXRoZS10ZXN0cw=="
)

// SeaweedFS starts a real S3 server, which checks signatures. It holds writes back for its first 15
// seconds, and the loser of a race for a key for one second.
func SeaweedFS(t testing.TB) Server {
	t.Helper()
	weed, dir := testenv.ObjectStoreProgram(t, "seaweedfs", "bin", "weed"), t.TempDir()
	identities := fmt.Sprintf(`{"identities": [
		{"name": "tests", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Read", "Write", "List"]}]}`, AccessKey, SecretKey)
	if err := os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=256", "-volume.max=64", "-volume.minFreeSpace=0", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0",
		"-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock",
	}
	ports := testenv.FreePorts(t, 8)
	for i, service := range []string{"s3", "filer", "master", "volume"} {
		args = append(args, fmt.Sprintf("-%s.port=%s", service, ports[i]), fmt.Sprintf("-%s.port.grpc=%s", service, ports[i+4]))
		// No flag moves these, and a killed server leaves them.
		t.Cleanup(func() { _ = os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%s.sock", service, ports[i+4])) })
	}
	p := start(t, dir, nil, weed, args...)
	p.await(http.StatusOK, request(t, http.MethodGet, "http://127.0.0.1:"+ports[2]+"/dir/assign?collection="+Bucket, ""))
	p.await(http.StatusCreated, request(t, http.MethodPost, "http://127.0.0.1:"+ports[1]+"/buckets/"+Bucket+"/", ""))
	p.await(http.StatusOK, request(t, http.MethodGet, "http://127.0.0.1:"+ports[0]+"/status", ""))
	return s3Server("http://127.0.0.1:" + ports[0])
}

// Azurite starts Microsoft's emulator of Blob Storage, which has no hierarchical namespace.
func Azurite(t testing.TB) Server {
	t.Helper()
	script := testenv.ObjectStoreProgram(t, "azurite", "node_modules", "azurite", "dist", "src", "blob", "main.js")
	port := testenv.FreePorts(t, 1)[0]
	p := start(t, t.TempDir(), []string{"AZURITE_ACCOUNTS=" + azureAccount + ":" + AzureKey}, testenv.Program(t, "node"), script,
		"--blobHost", "127.0.0.1", "--blobPort", port, "--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent")
	endpoint := "http://127.0.0.1:" + port + "/" + azureAccount
	p.await(http.StatusCreated, request(t, http.MethodPut, endpoint+"/"+Bucket+"?restype=container&"+AzureSAS(), ""))
	return Server{"abfss://" + Bucket + "@" + azureAccount + ".dfs.core.windows.net", endpoint, fmt.Sprintf("account_key = %q\n", AzureKey)}
}

// AzureSAS returns a token that allows everything in Azurite's account.
func AzureSAS() string {
	key, _ := base64.StdEncoding.DecodeString(AzureKey)
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(azureAccount + "\nrwdlac\nb\nsco\n\n2999-01-01T00:00:00Z\n\n\n2019-12-12\n"))
	signature := url.QueryEscape(base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	return "sv=2019-12-12&ss=b&srt=sco&sp=rwdlac&se=2999-01-01T00:00:00Z&sig=" + signature
}

// FakeGCS starts fake-gcs-server, which asks for no credentials.
func FakeGCS(t testing.TB) Server {
	t.Helper()
	program, port := testenv.ObjectStoreProgram(t, "fake-gcs-server"), testenv.FreePorts(t, 1)[0]
	p := start(t, t.TempDir(), nil, program, "-scheme=http", "-host=127.0.0.1", "-port="+port, "-backend=memory", "-log-level=error")
	endpoint := "http://127.0.0.1:" + port
	p.await(http.StatusOK, request(t, http.MethodPost, endpoint+"/storage/v1/b", `{"name": "`+Bucket+`"}`))
	return Server{"gs://" + Bucket, endpoint, "anonymous = true\n"}
}

type process struct {
	t     testing.TB
	name  string
	ended chan struct{}
	// output may be read once the process has ended.
	output bytes.Buffer
	stop   func()
}

// start gives the program none of the test's environment, which may hold real credentials.
func start(t testing.TB, dir string, env []string, program string, args ...string) *process {
	t.Helper()
	p := &process{t: t, name: filepath.Base(program), ended: make(chan struct{})}
	child := exec.Command(program, args...)
	child.Dir, child.Env = dir, append(env, "HOME="+dir, "TMPDIR="+dir, "PATH="+os.Getenv("PATH"), "AWS_EC2_METADATA_DISABLED=true")
	child.Stdout, child.Stderr = &p.output, &p.output
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = child.Wait()
		close(p.ended)
	}()
	p.stop = func() {
		_ = child.Process.Kill()
		<-p.ended
	}
	t.Cleanup(p.stop)
	return p
}

func request(t testing.TB, method, address, body string) *http.Request {
	r, err := http.NewRequest(method, address, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	r.Close = true
	return r
}

// await repeats a request until it gets the status.
func (p *process) await(status int, r *http.Request) {
	p.t.Helper()
	client := http.Client{Timeout: time.Minute}
	for deadline := time.After(2 * time.Minute); ; {
		r.Body, _ = r.GetBody()
		response, err := client.Do(r)
		if err == nil {
			_ = response.Body.Close()
			if response.StatusCode == status {
				return
			}
			err = errors.New(response.Status)
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-deadline:
			p.stop()
		case <-p.ended:
			p.t.Fatalf("%s did not start: %s %s: %v\n%s", p.name, r.Method, r.URL.Path, err, &p.output)
		}
	}
}
