package imagetest

import (
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	"firebreak/internal/testbox"
)

// Answers reports whether the agent at ip says "ok" to the box, on a new connection.
func Answers(ip string) bool {
	client := http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	resp, err := client.Get("http://" + net.JoinHostPort(ip, "8080"))
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return string(body) == "ok"
}

// Serving waits until the agent at ip answers.
func Serving(t *testing.T, ip string) {
	t.Helper()
	testbox.Eventually(t, ip+" serves", func() bool { return Answers(ip) })
}
