package detect

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"sync"

	"firebreak/internal/config"
	"firebreak/internal/incident"
)

var (
	// backdoorPorts are the defaults of common tools, and of no ordinary service.
	backdoorPorts = []uint16{1337, 4444, 4445, 6666, 6667, 31337}
	webPorts      = []uint16{53, 80, 443, 8000, 8080, 8443}
	metadataAddrs = []string{"169.254.169.254", "169.254.170.2", "169.254.170.23", "fd00:ec2::254"}
	// readers turn a file into output. ssh or aws opening its own key is no sign.
	readers     = []string{"cat", "tac", "head", "tail", "base64", "xxd", "od", "strings", "cp", "tar", "zip", "gzip", "dd"}
	escapeTools = []string{"nsenter", "capsh", "deepce*", "amicontained", "botb", "cdk_*"}
)

const credentialPaths = `(?:\.aws/credentials|\.ssh/id_[a-z0-9_]+(?:$|[^a-z0-9_.])|\.kube/config|\.git-credentials|\.netrc|\.pgpass` +
	`|application_default_credentials\.json|serviceaccount/token|/etc/shadow|/proc/[^/ ]+/environ)`

type patterns struct{ credentialFile, credentialRead, escape *regexp.Regexp }

var compiled = sync.OnceValue(func() patterns {
	return patterns{
		credentialFile: regexp.MustCompile(credentialPaths),
		credentialRead: regexp.MustCompile(`(?:(?:^|[\s;|&(/'"])(?:cat|tac|head|tail|base64|xxd|od|strings|cp|tar|zip|gzip|dd)\s[^;|&>]*?|[<@]\s*\S*?)` +
			`(` + credentialPaths + `)|(latest/meta-data/iam|computeMetadata/v1|metadata/identity/oauth2)`),
		escape: regexp.MustCompile(`\bnsenter\s|/release_agent|/proc/sys/kernel/core_pattern|--unix-socket[ =]\S*docker\.sock` +
			`|\bdocker\s+run\b[^;|&]*--privileged|\b(?:linpeas|deepce)(?:\.sh)?\b`),
	}
})

func isRemote(k *incident.Socket) bool {
	return k != nil && k.Connected() && !k.Remote.Addr().IsLoopback()
}

func (j *Judge) expected(remote netip.AddrPort) bool {
	return slices.ContainsFunc(j.site.Expected, func(p config.Peer) bool { return p.Covers(remote) })
}

// stdio returns the connection on stdin or stdout, a remote one first, and which it is.
func (j *Judge) stdio(p *incident.Process) (k *incident.Socket, stream string) {
	for fd, name := range []string{"stdin", "stdout"} {
		if s := j.SocketAt(p, fd); s != nil && s.Connected() && s.Proto != "raw" && (k == nil || (isRemote(s) && !isRemote(k))) {
			k, stream = s, name
		}
	}
	return k, stream
}

// served reports whether a super-server accepted this connection and started p for it.
func (j *Judge) served(p *incident.Process, k *incident.Socket) bool {
	return k.Inbound && slices.ContainsFunc(j.Ancestors(p), func(a *incident.Process) bool {
		server := isAny(a, "inetd", "inetutils-inetd", "xinetd", "systemd", "tcpserver", "tcpsvd", "s6-tcpserver*", "stunnel*") ||
			(isAny(a, "busybox") && slices.ContainsFunc(a.Args, func(arg string) bool { return arg == "inetd" || arg == "tcpsvd" }))
		return server && (a.UID == 0 || installed(a)) && slices.ContainsFunc(j.SocketsOf(a), func(l *incident.Socket) bool {
			return !l.Connected() && l.Proto == k.Proto && l.Local.Port() == k.Local.Port()
		})
	})
}

// secondSign returns what turns a tool below an agent from suspicious into confirmed.
func (j *Judge) secondSign(p *incident.Process, w *Workload) (rule, sign string) {
	if k, stream := j.stdio(p); k != nil && j.actual(p) == shell {
		return "unexpected-peer", fmt.Sprintf("its %s is the connection %s", stream, k.Flow)
	}
	for _, k := range j.SocketsOf(p) {
		if j.unexpected(p, k, w) {
			return "unexpected-peer", "it holds the connection " + k.String()
		}
	}
	for _, q := range j.Tree(p) {
		if what := j.credentialAccess(q); what != "" {
			return "credential-access", fmt.Sprintf("%s reads %s", q.Label(), what)
		}
		if isAny(q, escapeTools...) || (j.actual(q).tool() && compiled().escape.MatchString(q.Command())) {
			return "escape-tool", fmt.Sprintf("%s is used to leave a container or sandbox", q.Label())
		}
	}
	return "", ""
}

func (j *Judge) unexpected(p *incident.Process, k *incident.Socket, w *Workload) bool {
	switch {
	case !k.Connected() || j.expected(k.Remote):
		return false
	case slices.Contains(backdoorPorts, k.Remote.Port()), slices.Contains(metadataAddrs, k.Remote.Addr().String()):
		return true
	case !isRemote(k) || (k.Proto == "udp" && k.Remote.Port() == 53):
		return false
	case slices.ContainsFunc(j.Ancestors(p), func(a *incident.Process) bool {
		return j.likely(a).runtime() && slices.Contains(k.Owners, a.PID)
	}):
		return false // It only inherited the agent's own connection.
	case j.actual(p) != fetcher || j.site.Baseline:
		return true
	}
	// With no baseline, a download from the web or from the agent's own peer is ordinary.
	return !slices.Contains(webPorts, k.Remote.Port()) &&
		!slices.ContainsFunc(j.SocketsOf(w.Root), func(own *incident.Socket) bool { return own.Remote == k.Remote })
}

func (j *Judge) credentialAccess(p *incident.Process) string {
	k := j.actual(p)
	if !k.tool() && !isAny(p, readers...) {
		return ""
	}
	if m := compiled().credentialRead.FindStringSubmatch(p.Command()); m != nil {
		if m[2] != "" {
			return "the instance metadata service"
		}
		return compiled().credentialFile.FindString(m[1])
	}
	// curl opens .netrc for its own use.
	for _, name := range j.Context(p).Open {
		if k != fetcher && compiled().credentialFile.MatchString(name) {
			return name
		}
	}
	return ""
}
