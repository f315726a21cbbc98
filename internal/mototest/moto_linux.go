package mototest

import (
	"context"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"firebreak/internal/testbox"
)

// Where everything in moto lives.
const (
	Account = "123456789012"
	Region  = "us-east-1"
)

// A Moto is a running server. Its helpers act as Admin, and never pass a Front.
type Moto struct {
	URL string
	// Admin is the key of the user "admin", who may do anything.
	Admin   Key
	iam     *iam.Client
	secrets *secretsmanager.Client
}

// Start runs moto until the test ends. It accepts any key until Authenticate.
func Start(t testing.TB) *Moto {
	t.Helper()
	if _, err := os.Stat(testbox.Self); err != nil {
		t.Fatal("moto runs only inside a box: call testbox.Enter first")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	host, port, _ := net.SplitHostPort(free.Addr().String())
	must(t, free.Close())
	log, err := os.Create(filepath.Join(t.TempDir(), "moto.log"))
	must(t, err)
	defer log.Close()

	cmd := exec.Command(testbox.Moto.Path(), "-H", host, "-p", port)
	cmd.Env = append(os.Environ(), "MOTO_EC2_LOAD_DEFAULT_AMIS=false")
	cmd.Stdout, cmd.Stderr = log, log
	must(t, cmd.Start())
	running, ended := context.WithTimeout(context.Background(), 3*time.Minute)
	go func() { _ = cmd.Wait(); ended() }()
	t.Cleanup(func() { _ = cmd.Process.Kill(); <-running.Done() })

	m := &Moto{URL: "http://" + free.Addr().String()}
	for m.checkAfter("inf") != nil {
		if running.Err() != nil {
			said, _ := os.ReadFile(log.Name())
			t.Fatalf("moto did not start:\n%s", said)
		}
		time.Sleep(50 * time.Millisecond)
	}
	m.signAs(Key{ID: "setup", Secret: "setup"})
	m.Admin = m.User(t, "admin")
	m.Allow(t, "admin", "*")
	m.signAs(m.Admin)
	return m
}

// Authenticate makes moto check keys, signatures and policies from now on.
func (m *Moto) Authenticate(t testing.TB) {
	t.Helper()
	must(t, m.checkAfter("0"))
}

// Env returns the variables with which the SDK reaches moto as Admin.
func (m *Moto) Env() []string {
	return []string{"AWS_ENDPOINT_URL=" + m.URL, "AWS_REGION=" + Region, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=" + m.Admin.ID, "AWS_SECRET_ACCESS_KEY=" + m.Admin.Secret}
}

// Setenv sets Env in this process until the test ends.
func (m *Moto) Setenv(t testing.TB) {
	for _, pair := range m.Env() {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

// checkAfter tells moto how many more calls to let through unchecked.
func (m *Moto) checkAfter(calls string) error {
	client := http.Client{Timeout: time.Minute}
	response, err := client.Post(m.URL+"/moto-api/reset-auth", "text/plain", strings.NewReader(calls))
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (m *Moto) signAs(key Key) {
	cfg := aws.Config{Region: Region, BaseEndpoint: aws.String(m.URL), Credentials: credentials.NewStaticCredentialsProvider(key.ID, key.Secret, "")}
	m.iam, m.secrets = iam.NewFromConfig(cfg), secretsmanager.NewFromConfig(cfg)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
