package systemd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
)

const (
	runtimeDir = "/run/systemd/system"
	// Drop-ins apply in the order of their names, and the last one wins.
	dropInPrefix = "zzzz-firebreak-"
)

// dropInText takes the case and the file's own path. An older systemd ignores
// the settings that it does not know.
const dropInText = `# firebreak holds this unit for case %s. "firebreak undo" lifts the hold.

[Unit]
# Nothing starts it while this file exists.
ConditionPathExists=!%s
# Its end sets nothing off. A drop-in cannot empty OnFailure= or OnSuccess=,
# but systemd refuses to start a unit in this job mode.
OnFailureJobMode=triggering
OnSuccessJobMode=triggering
FailureAction=none
SuccessAction=none
StartLimitAction=none
JobTimeoutAction=none
StopWhenUnneeded=no

[Service]
Restart=no
RestartForceExitStatus=
# The workload may have been able to rewrite what these run.
ExecStop=
ExecStopPost=
# A frozen process lives until it has been captured.
RuntimeMaxSec=infinity
TimeoutStartSec=infinity
WatchdogSignal=SIGCONT
TimeoutAbortSec=infinity
`

var caseID = regexp.MustCompile(`^[\w.-]{1,100}$`)

// validate guards the drop-in's path, since a hold is read back from a journal.
func (h Hold) validate() error {
	if !caseID.MatchString(h.Case) {
		return fmt.Errorf("%q is not the id of a case", h.Case)
	}
	return h.Unit.validate()
}

// Path is where the hold's drop-in goes.
func (h Hold) Path() string {
	return path.Join(runtimeDir, h.Unit.Name+".d", dropInPrefix+h.Case+".conf")
}

// draft is a name that systemd does not read, so it never loads half a file.
func (h Hold) draft() string { return h.Path() + ".new" }

func (h Hold) write() error {
	if err := os.MkdirAll(path.Dir(h.Path()), 0o755); err != nil {
		return err
	}
	if err := remove(h.draft()); err != nil {
		return err
	}
	f, err := os.OpenFile(h.draft(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, dropInText, h.Case, h.Path())
	if err := errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, remove(h.draft()))
	}
	return os.Rename(h.draft(), h.Path())
}

func (h Hold) erase() error {
	if err := errors.Join(remove(h.draft()), remove(h.Path())); err != nil {
		return err
	}
	// Removing the folder fails, as it should, if others have files in it.
	dir := path.Dir(h.Path())
	if info, err := os.Lstat(dir); err == nil && info.IsDir() {
		_ = os.Remove(dir)
	}
	return nil
}

func (h Hold) written() (bool, error) {
	_, err := os.Stat(h.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func remove(name string) error {
	if err := os.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// holders returns the cases whose holds the manager has loaded for a unit.
func (p properties) holders() (cases []string) {
	for _, file := range p.list("DropInPaths") {
		if name, ok := strings.CutPrefix(path.Base(file), dropInPrefix); ok {
			cases = append(cases, strings.TrimSuffix(name, ".conf"))
		}
	}
	return cases
}
