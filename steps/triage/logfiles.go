package triage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"firebreak/internal/config"
	"firebreak/internal/incident"
	"firebreak/providers/files"
	"firebreak/providers/host"
	"firebreak/steps"
)

// maxLogDepth bounds the walk of a folder of logs.
const maxLogDepth = 8

// A logFile is one log to search.
type logFile struct {
	place files.Place
	info  files.Info
	// writers are the targets that have it open, or keep it in their working folder.
	writers []string
	// fresh says that a writer opened it without appending, and so began it.
	fresh bool
	// errors says that it is only a writer's stderr, where CrewAI prints nothing.
	errors bool
	// holder and fd reach a log that has been deleted but is still open.
	holder incident.Pin
	fd     int
}

func (l *logFile) open(ctx context.Context, env *steps.Env) (io.ReadCloser, error) {
	if l.holder.PID != 0 {
		return env.Host.Open(ctx, l.holder, fmt.Sprintf("fd/%d", l.fd))
	}
	file, _, err := env.Files.Open(ctx, l.place)
	return file, err
}

// A logSet collects logs, each file once.
type logSet struct {
	ctx  context.Context
	env  *steps.Env
	logs []*logFile
	// hits counts the files that were reached, repeats included.
	hits int
}

func (s *logSet) add(l logFile) {
	s.hits++
	i := slices.IndexFunc(s.logs, func(old *logFile) bool {
		return old.info.Inode == l.info.Inode && old.info.Device == l.info.Device && (l.info.Inode != 0 || old.place == l.place)
	})
	if i < 0 {
		s.logs = append(s.logs, &l)
		return
	}
	old := s.logs[i]
	old.writers, old.fresh = slices.Compact(append(old.writers, l.writers...)), old.fresh || l.fresh
	old.errors = old.errors && l.errors
}

// addPattern adds what a path or glob matches, and reports whether that was anything.
func (s *logSet) addPattern(pattern string) bool {
	before := s.hits
	matches := []string{pattern}
	if _, err := s.env.Files.Stat(s.ctx, files.Place{Path: pattern}); err != nil {
		if matches, err = glob(s.ctx, s.env, files.Place{}, "/", pattern); err != nil {
			s.gap(pattern, err)
		}
	}
	for _, name := range matches {
		s.addPath(files.Place{Path: name}, name == pattern, 0)
	}
	return s.hits > before
}

// gap counts as a hit, so that one cause is not reported twice.
func (s *logSet) gap(name string, cause error) {
	s.hits++
	s.env.Gap(name, cause)
}

func (s *logSet) addPath(place files.Place, named bool, depth int, writers ...string) {
	info, err := s.env.Files.Stat(s.ctx, place)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, host.ErrGone):
	case err != nil:
		s.gap(place.Path, err)
	case depth > maxLogDepth:
		s.gap(place.Path, fmt.Errorf("it is more than %d folders or links deep", maxLogDepth))
	case info.Mode.IsRegular():
		s.add(logFile{place: place, info: info, writers: writers})
	case info.Mode&fs.ModeSymlink != 0:
		to := info.Link
		if !path.IsAbs(to) {
			to = path.Join(path.Dir(info.Path), to)
		}
		// An intruder may plant a link among the logs to have any file copied into the case.
		inVarLog := strings.HasPrefix(info.Path, "/var/log/") && strings.HasPrefix(to, "/var/log/")
		if path.Dir(to) == path.Dir(info.Path) || (info.UID == 0 && (named || inVarLog)) {
			s.addPath(at(place, to), named, depth+1, writers...)
		} else {
			s.gap(place.Path, incident.WithHint(fmt.Errorf("it is a symlink to %s, which is not followed", to), "if that is a log, name it with --logs"))
		}
	case info.Mode.IsDir():
		names, err := s.env.Files.List(s.ctx, place)
		if err != nil {
			s.gap(place.Path, err)
		}
		// An old case holds copies of old logs, and the open one holds these very findings.
		if slices.Contains(names, "journal.jsonl") && slices.Contains(names, "originals") {
			return
		}
		for _, name := range names {
			s.addPath(at(place, path.Join(place.Path, name)), false, depth+1, writers...)
		}
	default:
		s.gap(place.Path, errors.New("it is not a regular file"))
	}
}

// addOwn adds a target's own logs, and returns their paths: its stdout and
// stderr, the logs that it has open, CrewAI's output_log_file, and what its
// container's runtime keeps.
func (s *logSet) addOwn(t incident.Target) []string {
	view := viewOf(t)
	view.RootSuspect = false // The kernel's paths have no links in them.
	for _, pin := range t.Members[:min(len(t.Members), maxEnvirons)] {
		d, _ := s.env.Host.Detail(s.ctx, pin)
		for _, f := range d.Files {
			// A child's output is its own affair, unless that is a log.
			own := pin == t.Root && (f.FD == 1 || f.FD == 2)
			if !f.Regular || !f.Writes || (!own && !looksLikeLog(f.Path)) {
				continue
			}
			l := logFile{place: at(view, f.Path), writers: []string{t.ID}, fresh: !f.Appends, errors: f.FD == 2}
			var err error
			if l.info, err = s.env.Files.Stat(s.ctx, l.place); err != nil || f.Deleted {
				// Deleted, or in a private mount: the descriptor still reaches it.
				l.info, l.holder, l.fd = files.Info{}, pin, f.FD
			}
			s.add(l)
		}
	}
	for _, name := range append([]string{path.Join(t.Cwd, "logs.txt"), path.Join(t.Cwd, "logs.json")}, t.Logs...) {
		if path.IsAbs(name) {
			s.addPath(at(view, name), false, 0, t.ID)
		}
	}
	if s.env.Options.Source() == config.OnHost {
		for _, name := range runtimeLogs(s.ctx, s.env, t) {
			s.addPath(files.Place{Path: name}, false, 0, t.ID)
		}
	}
	var paths []string
	for _, l := range s.logs {
		if slices.Contains(l.writers, t.ID) && !l.errors {
			paths = append(paths, l.place.Path)
		}
	}
	return paths
}

func looksLikeLog(name string) bool {
	base := strings.ToLower(path.Base(name))
	return slices.Contains([]string{".log", ".out", ".err", ".jsonl", ".ndjson"}, path.Ext(base)) || strings.Contains(base, ".log.") ||
		strings.Contains(name, "/log/") || strings.Contains(name, "/logs/") || (strings.Contains(base, "log") && path.Ext(base) == ".txt")
}
