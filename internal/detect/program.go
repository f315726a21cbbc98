package detect

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"firebreak/internal/incident"
)

// A kind is what sort of program an executable is.
type kind string

const (
	other       kind = ""
	shell       kind = "shell"
	relay       kind = "network tool" // moves raw bytes, as nc does
	fetcher     kind = "download tool"
	python      kind = "Python"
	javascript  kind = "JavaScript runtime"
	interpreter kind = "interpreter"
	multicall   kind = "multi-call binary"
)

func (k kind) tool() bool    { return k == shell || k == relay || k == fetcher }
func (k kind) runtime() bool { return k == python || k == javascript }

var kindsByName = map[kind][]string{
	shell:       {"sh", "bash", "rbash", "dash", "ash", "zsh", "ksh", "mksh", "lksh", "csh", "tcsh", "fish", "yash", "posh", "hush", "pwsh"},
	relay:       {"nc", "ncat", "netcat", "socat", "telnet", "inetutils-telnet", "cryptcat", "chisel", "ngrok"},
	fetcher:     {"curl", "wget", "tftp"},
	python:      {"python", "pypy", "platform-python", "uwsgi"},
	javascript:  {"node", "nodejs", "deno", "bun"},
	interpreter: {"perl", "ruby", "php", "lua", "luajit", "tclsh", "awk", "gawk", "mawk"},
	multicall:   {"busybox", "toybox"},
}

// Strings that each program holds, whatever its file is called. All of an entry's must be there.
var kindsByContent = []struct {
	kind  kind
	marks []string
}{
	{multicall, []string{"BusyBox is a multi-call binary"}},
	{python, []string{"Py_BytesMain\x00"}},
	{shell, []string{"OPTIND=1\x00", "PS4="}},
	{shell, []string{"OPTIND\x00", "PS4\x00", "IFS\x00"}},
	{relay, []string{"usage: nc ["}},
	{relay, []string{"nc -l -p port"}},
	{relay, []string{"Usage: ncat ["}},
	{relay, []string{"socat by Gerhard Rieger"}},
	{fetcher, []string{"try 'curl --help'"}},
	{fetcher, []string{"GNU Wget %s"}},
	{interpreter, []string{"perl_construct\x00", "perl_run\x00"}},
	{interpreter, []string{"ruby_run_node\x00"}},
}

// maxSniff is larger than any shell or Python, and smaller than firebreak, which holds every mark.
const maxSniff = 16 << 20

// stem drops a version or a flavour: python3.13t, nc.openbsd, bash-static, ksh93.
func stem(name string) string {
	name = strings.TrimSuffix(strings.TrimPrefix(name, "-"), "-static")
	if i := strings.IndexAny(name, ".0123456789"); i > 0 {
		rest := strings.TrimLeft(name[i:], ".0123456789")
		if slices.Contains([]string{"", "t", "m", "d", "openbsd", "traditional", "distrib", "netkit"}, rest) {
			return strings.TrimSuffix(name[:i], "-")
		}
	}
	return name
}

func kindOfName(name string) kind {
	name = stem(path.Base(name))
	for k, names := range kindsByName {
		if slices.Contains(names, name) {
			return k
		}
	}
	return other
}

// applet is what a multi-call binary is acting as, which its arguments decide.
func applet(p *incident.Process) kind {
	for _, arg := range p.Args[:min(len(p.Args), 2)] {
		if !strings.HasPrefix(path.Base(arg), "busybox") && path.Base(arg) != "toybox" {
			return kindOfName(arg)
		}
	}
	return other
}

// named is the kind by the executable's name.
func named(p *incident.Process) kind {
	k := kindOfName(p.Program())
	if k == multicall {
		return applet(p)
	}
	return k
}

// actual is the kind by the executable's content, and by its name where that says nothing.
func (j *Judge) actual(p *incident.Process) kind {
	byName := named(p)
	if byName.tool() || p.Exe == "" {
		return byName
	}
	key := fmt.Sprint(p.Exe, p.Deleted, p.NetNS, p.Slice)
	k, known := j.contents[key]
	if !known {
		exe, err := j.source.Open(p, "exe")
		if err != nil {
			return byName
		}
		k = sniff(exe)
		_ = exe.Close()
		j.contents[key] = k
	}
	if k == multicall {
		k = applet(p)
	}
	if k == other {
		return byName
	}
	return k
}

func sniff(exe io.Reader) kind {
	data := bytes.NewBuffer(make([]byte, 0, 256<<10))
	if n, _ := data.ReadFrom(io.LimitReader(exe, maxSniff)); n == maxSniff {
		return other
	}
	for _, c := range kindsByContent {
		if !slices.ContainsFunc(c.marks, func(mark string) bool { return !bytes.Contains(data.Bytes(), []byte(mark)) }) {
			return c.kind
		}
	}
	return other
}

// likely is actual for an executable in an odd place, and the cheaper named for the rest.
func (j *Judge) likely(p *incident.Process) kind {
	if k := named(p); k != other || (installed(p) && !p.Deleted) {
		return k
	}
	return j.actual(p)
}

// installed reports whether the executable is where only root can put one.
func installed(p *incident.Process) bool {
	return slices.ContainsFunc([]string{"/usr/", "/bin/", "/sbin/", "/lib/", "/lib64/", "/snap/", "/nix/store/"},
		func(dir string) bool { return strings.HasPrefix(p.Exe, dir) })
}

// disguise says how a tool hides what it is, or is "".
func (j *Judge) disguise(p *incident.Process) string {
	switch k := j.actual(p); {
	case p.Deleted:
		return "its executable " + p.Exe + " was deleted"
	case k != named(p):
		return fmt.Sprintf("its executable %s is a %s under another name", p.Exe, k)
	}
	return ""
}

func isAny(p *incident.Process, programs ...string) bool {
	return slices.ContainsFunc(programs, func(pattern string) bool {
		ok, _ := path.Match(pattern, p.Program())
		return ok
	})
}
