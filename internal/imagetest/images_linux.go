package imagetest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"testing"

	"firebreak/internal/testbox"
)

// The images, all of them under docker.io/library.
const (
	Agent = "agent:test"
	// Distroless is the agent with nothing on its PATH.
	Distroless = "distroless:test"
	Busybox    = "busybox:1.37"
	Sandbox    = "pause:test"
)

// What the agent's images hold.
const (
	Python = "/opt/venv/bin/python3"
	// CrewAIVersion is one that falls back to running code in process.
	CrewAIVersion = "1.10.1"
	StateFile     = "/root/.local/share/app/latest_kickoff_task_outputs.db"
	FallbackLine  = "Running code in restricted sandbox"
)

// Trigger returns a command that compromises the agent in whose container it runs, shell or no shell.
func Trigger() []string { return []string{Python, "-c", "open('/tmp/compromise', 'w').close()"} }

// Archive returns every image, in the form that docker load and ctr images import read.
func Archive(t *testing.T) io.Reader {
	t.Helper()
	type object = map[string]any
	archive := newLayer(t)
	store := func(data []byte) string {
		digest := fmt.Sprintf("%x", sha256.Sum256(data))
		archive.file(digest, data)
		return digest
	}
	encode := func(v any) []byte {
		data, err := json.Marshal(v)
		testbox.Must(t, err)
		return data
	}
	var manifest []object
	image := func(name, path, dir string, cmd []string, layers ...string) {
		var ids []string
		for _, digest := range layers {
			ids = append(ids, "sha256:"+digest)
		}
		config := store(encode(object{"architecture": runtime.GOARCH, "os": "linux", "created": "2025-01-01T00:00:00Z",
			"config": object{"Env": []string{"PATH=" + path}, "WorkingDir": dir, "Cmd": cmd},
			"rootfs": object{"type": "layers", "diff_ids": ids}}))
		manifest = append(manifest, object{"Config": config, "RepoTags": []string{"docker.io/library/" + name}, "Layers": layers})
	}
	base, busybox, agent := store(baseLayer(t)), store(busyboxLayer(t)), store(agentLayer(t))
	work := []string{Python, "/app/worker.py"}
	image(Agent, "/opt/venv/bin:/usr/bin:/bin", "/app", work, base, agent, busybox)
	image(Distroless, "/bin", "/app", work, base, agent, store(hiddenShellLayer(t)))
	image(Busybox, "/bin", "/", []string{"sh"}, base, busybox)
	image(Sandbox, "/bin", "/", []string{"sleep", "2147483647"}, base, busybox)
	archive.file("manifest.json", encode(manifest))
	return bytes.NewReader(archive.bytes())
}
