package podlook

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"firebreak/internal/detect"
	"firebreak/internal/incident"
	"firebreak/internal/procfs"
)

const (
	maxProcesses = 2048
	// tick is the unit of times in /proc.
	tick = 10 * time.Millisecond
)

// A sight is what survey.sh printed, parsed.
type sight struct {
	*incident.Snapshot
	contexts map[int]detect.Context
}

// parse takes what it can of an answer, and lists the rest as gaps.
func parse(answer, mark string, now time.Time) sight {
	s := sight{&incident.Snapshot{Taken: now}, map[int]detect.Context{}}
	parts := map[string]string{}
	var pids []int
	// The last piece is the end mark, or else was cut short, perhaps in the middle of a secret.
	pieces := strings.Split(answer, "\n"+mark+" ")
	for _, piece := range pieces[:len(pieces)-1] {
		name, body, _ := strings.Cut(piece, "\n")
		if _, again := parts[name]; again {
			continue
		}
		parts[name] = body
		if pid, err := strconv.Atoi(strings.TrimSuffix(name, "/stat")); err == nil && pid > 0 && name == fmt.Sprint(pid, "/stat") {
			pids = append(pids, pid)
		}
	}
	if pieces[len(pieces)-1] != "end\n" {
		s.gap("the list of processes", errors.New("it was cut short"))
	}
	if len(pids) > maxProcesses {
		s.gap("the list of processes", fmt.Errorf("only %d of %d were judged", maxProcesses, len(pids)))
		pids = pids[:maxProcesses]
	}
	seconds, _, _ := strings.Cut(parts["uptime"], " ")
	uptime, _ := time.ParseDuration(seconds + "s")
	for _, pid := range pids {
		s.process(pid, parts, now.Add(-uptime))
	}
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6", "raw", "raw6"} {
		sockets, err := procfs.ParseSockets(strings.NewReader(parts["net/"+table]), table[:3], 0)
		if s.Sockets = append(s.Sockets, sockets...); err != nil {
			s.gap("the "+table+" sockets", err)
		}
	}
	s.Index()
	return s
}

func (s sight) gap(source string, cause error) {
	s.Gaps = append(s.Gaps, incident.Gap{Source: source, Cause: cause.Error()})
}

func (s sight) process(pid int, parts map[string]string, booted time.Time) {
	part := func(name string) []byte { return []byte(parts[fmt.Sprint(pid, "/", name)]) }
	st, ok := procfs.ParseStat(part("stat"))
	if !ok || st.Kernel || (st.Dead() && st.Threads < 2) {
		return
	}
	p := &incident.Process{Pin: incident.Pin{PID: pid, Start: st.Start}, PPID: st.PPID, Group: st.Group, Session: st.Session, TTY: st.TTY,
		Name: st.Name, State: string(rune(st.State)), Started: booted.Add(time.Duration(st.Start) * tick),
		Args: procfs.SplitNUL(part("cmdline")), Sockets: map[int]uint64{}}
	if p.Started.After(s.Taken) || p.Started.Before(booted) {
		p.Started = s.Taken // Also keeps a forged time within what JSON can hold.
	}
	c := detect.Context{Environ: procfs.SplitNUL(part("environ")), OwnRoot: true}
	for line := range strings.Lines(string(part("links"))) {
		columns, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), fmt.Sprint(" /proc/", pid))
		name, to, _ := strings.Cut(rest, " -> ")
		switch fields := strings.Fields(columns); {
		case name == "" && len(fields) > 2 && fields[0][0] == 'd':
			p.UID, _ = strconv.Atoi(fields[2])
		case name == "/exe":
			p.Exe, p.Deleted = strings.CutSuffix(to, " (deleted)")
		case name == "/cwd":
			c.Cwd = to
		case strings.HasPrefix(to, "/"):
			c.Open = append(c.Open, to)
		case procfs.Inode(to, "socket") != 0:
			if fd, err := strconv.Atoi(strings.TrimPrefix(name, "/fd/")); err == nil {
				p.Sockets[fd] = procfs.Inode(to, "socket")
			}
		}
	}
	s.Processes, s.contexts[pid] = append(s.Processes, p), c
}
