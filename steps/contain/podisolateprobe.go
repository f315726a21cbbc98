package contain

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"firebreak/internal/incident"
	"firebreak/providers/kube"
	"firebreak/steps"
)

const (
	// isolationStartLimit is how long a probe may hold the isolation up.
	isolationStartLimit = 20 * time.Second
	isolationLookLimit  = 15 * time.Second
	isolationMaxOutput  = 8 << 20
	// isolationRetries is how often the kernel must have resent in vain for a connection to count as cut.
	isolationRetries = 3
)

// isolationScript connects to the API's Service, which is the cluster's own and
// which every container is told of, and then lists the pod's sockets.
const isolationScript = `command -v nc >/dev/null && [ -n "$KUBERNETES_SERVICE_HOST" ] && {
	try() { nc -w 2 "$KUBERNETES_SERVICE_HOST" "$KUBERNETES_SERVICE_PORT" </dev/null >/dev/null 2>&1; }
	began=$(date +%s)
	try || try
	echo "connect $? $(($(date +%s) - began))"
}
for table in tcp tcp6 udp udp6; do
	[ -e /proc/net/$table ] || [ $table != tcp ] || exit
	[ -e /proc/net/$table ] || continue
	echo "table $table"
	cat /proc/net/$table || exit
done
echo end`

// An isolationSight is one look at a pod's network from inside.
type isolationSight struct {
	// Tried says that there was a program to connect with.
	Tried   bool `json:"tried"`
	Reached bool `json:"reached"`
	// Dropped says that both tries timed out. A quick failure could be the pod's own doing.
	Dropped bool `json:"dropped"`
	// Open are the connections that may still carry bytes; Cut are those that resend in vain.
	Open []string `json:"open,omitempty"`
	Cut  []string `json:"cut,omitempty"`
}

// An isolationBaseline is what the probe saw before the pod was marked.
type isolationBaseline struct {
	isolationSight
	// Allows names the policies that let something out then.
	Allows []string `json:"allows,omitempty"`
	Error  string   `json:"error,omitempty"`
}

type isolationOutput struct{ text []byte }

func (o *isolationOutput) Write(p []byte) (int, error) {
	if len(o.text)+len(p) > isolationMaxOutput {
		return 0, errors.New("the answer is too long")
	}
	o.text = append(o.text, p...)
	return len(p), nil
}

func isolationLook(ctx context.Context, env *steps.Env, pod kube.Pod, container string) (isolationSight, error) {
	ctx, cancel := context.WithTimeout(ctx, isolationLookLimit)
	defer cancel()
	var out isolationOutput
	if _, err := env.Kube.Exec(ctx, pod.Ref, kube.Command{Container: container, Args: []string{"sh", "-c", isolationScript}, Stdout: &out}); err != nil {
		return isolationSight{}, err
	}
	return isolationParse(string(out.text), pod.IPs)
}

func isolationParse(text string, own []string) (s isolationSight, err error) {
	if !strings.HasSuffix(text, "\nend\n") {
		return s, errors.New("the list of the pod's sockets is incomplete")
	}
	var table string
	for line := range strings.Lines(text) {
		switch f := strings.Fields(line); {
		case len(f) == 3 && f[0] == "connect":
			// Any other status says that nc did not run, or was killed.
			s.Tried, s.Reached = f[1] == "0" || f[1] == "1", f[1] == "0"
			seconds, _ := strconv.Atoi(f[2])
			s.Dropped = f[1] == "1" && seconds >= 4
		case len(f) == 2 && f[0] == "table":
			table = strings.TrimSuffix(f[1], "6")
		case len(f) >= 10 && f[0] != "sl":
			peer, ok := isolationAddress(f[2])
			if !ok {
				return s, errors.New("the list of the pod's sockets cannot be read")
			}
			// Established or half closed, and either held by a process or with bytes left to send.
			live := slices.Contains([]string{"01", "04", "05", "08", "09"}, f[3]) && (f[9] != "0" || !strings.HasPrefix(f[4], "00000000:"))
			if !live || peer.Addr().IsLoopback() || slices.Contains(own, peer.Addr().String()) {
				continue
			}
			if retries, _ := strconv.ParseUint(f[6], 16, 32); retries >= isolationRetries {
				s.Cut = append(s.Cut, table+" "+peer.String())
			} else {
				s.Open = append(s.Open, table+" "+peer.String())
			}
		}
	}
	return s, nil
}

// isolationAddress reads one as /proc/net has it: in little-endian words.
func isolationAddress(field string) (netip.AddrPort, bool) {
	host, portText, _ := strings.Cut(field, ":")
	raw, err := hex.DecodeString(host)
	port, portErr := strconv.ParseUint(portText, 16, 16)
	for word := range slices.Chunk(raw, 4) {
		slices.Reverse(word)
	}
	addr, ok := netip.AddrFromSlice(raw)
	return netip.AddrPortFrom(addr.Unmap(), uint16(port)), ok && err == nil && portErr == nil
}

func isolationProbe(ctx context.Context, env *steps.Env, i isolation, pod kube.Pod) (isolationSight, error) {
	name, err := env.Kube.IsolationProbe(ctx, i.Isolation)
	if err != nil {
		return isolationSight{}, err
	}
	if name == "" {
		return isolationSight{}, errors.New("the probe is not running")
	}
	sight, err := isolationLook(ctx, env, pod, name)
	if err == nil && !sight.Tried {
		err = fmt.Errorf("the image %s has no nc that works", i.Image)
	}
	return sight, err
}

func isolationSource(i isolation) string { return "the probe's baseline for " + i.Name() }

// isolationTakeBaseline never fails, since the isolation matters more than its proof.
func isolationTakeBaseline(ctx context.Context, env *steps.Env, w *steps.Writers, i isolation, s kube.Surroundings) {
	var b isolationBaseline
	b.Allows = isolationNames(slices.DeleteFunc(isolationAllows(s, s.Pod.Labels), func(p kube.Policy) bool { return !p.AllowsOut }))
	starting, cancel := context.WithTimeout(ctx, isolationStartLimit)
	defer cancel()
	err := w.Kube.StartIsolationProbe(starting, i.Isolation, i.Image)
	if err == nil {
		b.isolationSight, err = isolationProbe(ctx, env, i, s.Pod)
	}
	if err != nil {
		b.Error = err.Error()
	}
	if _, err := env.Artifact(i.Name()+"-baseline.json", isolationSource(i), func(w io.Writer) error { return json.NewEncoder(w).Encode(b) }); err != nil {
		isolationNote(env, "the baseline for the pod %s was not stored: %v", i.Pod, err)
	}
}

// isolationBaselineOf returns the latest baseline, or why a proof cannot rest on it.
func isolationBaselineOf(env *steps.Env, i isolation) (b isolationBaseline, err error) {
	if i.NoProbe != "" {
		return b, errors.New(i.NoProbe)
	}
	stored := env.Case.Artifacts.Where(func(a incident.Artifact) bool { return a.Source == isolationSource(i) })
	if len(stored) == 0 {
		return b, errors.New("no connection was tried before the deny")
	}
	file, err := env.Open(stored[len(stored)-1].Path)
	if err != nil {
		return b, err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	if err == nil {
		err = json.Unmarshal(data, &b)
	}
	switch {
	case err != nil:
		return b, fmt.Errorf("the baseline cannot be read: %w", err)
	case b.Error != "":
		return b, errors.New(b.Error)
	case !b.Reached:
		return b, errors.New("the probe did not reach the API's Service address before the deny either")
	}
	return b, nil
}
