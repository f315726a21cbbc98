package detect

import (
	"path"
	"slices"
	"strings"

	"firebreak/internal/incident"
)

// An entry is what an interpreter was asked to run.
type entry struct {
	// name is a script's path, or a module's name.
	name   string
	module bool
	// code is what -c or -e gave.
	code string
	rest []string
}

func entryOf(p *incident.Process) entry {
	if k := named(p); !k.runtime() && k != interpreter {
		return entry{}
	}
	args := p.Args
	if len(args) == 1 {
		// gunicorn and celery write a title over their arguments.
		args = strings.Fields(args[0])
	}
	for i := 1; i < len(args); i++ {
		arg, last := args[i], i == len(args)-1
		short := strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--")
		switch {
		case !last && short && strings.HasSuffix(arg, "m") && !strings.ContainsAny(arg, "WX"):
			return entry{name: args[i+1], module: true, rest: args[i+2:]}
		case !last && (arg == "-e" || arg == "--eval" || (short && strings.HasSuffix(arg, "c") && !strings.ContainsAny(arg, "WX"))):
			return entry{code: args[i+1], rest: args[i+2:]}
		case strings.HasPrefix(arg, "-m") && len(arg) > 2:
			return entry{name: arg[2:], module: true, rest: args[i+1:]}
		case slices.Contains([]string{"-W", "-X", "-r", "--require", "--import", "--loader"}, arg):
			i++
		case strings.HasPrefix(arg, "-"), arg == "run" && named(p) == javascript:
		default:
			return entry{name: arg, rest: args[i+1:]}
		}
	}
	return entry{}
}

// program is the entry's own name: "celery" for /venv/bin/celery and for -m celery.
func (e entry) program() string {
	if e.module {
		top, _, _ := strings.Cut(e.name, ".")
		return top
	}
	return stem(strings.TrimSuffix(path.Base(e.name), ".py"))
}

// sources returns the files that may hold the entry's code, relative to the working folder.
func (e entry) sources() (files []string) {
	modules := []string{}
	if e.module {
		modules = append(modules, e.name)
	} else if e.name != "" {
		files = append(files, e.name)
	}
	// A server's script is stock. The code is in the application that it is given.
	if slices.Contains([]string{"uvicorn", "gunicorn", "hypercorn", "daphne", "celery", "flask", "fastapi", "streamlit"}, e.program()) {
		for _, arg := range e.rest[:min(len(e.rest), 16)] {
			app, _, _ := strings.Cut(strings.TrimPrefix(arg, "--app="), ":")
			if strings.HasSuffix(app, ".py") {
				files = append(files, app)
			} else if app != "" && !strings.HasPrefix(app, "-") {
				modules = append(modules, app)
			}
		}
	}
	for _, m := range modules {
		dir := strings.ReplaceAll(m, ".", "/")
		files = append(files, dir+".py", dir+"/__main__.py", dir+"/__init__.py", dir+"/celery.py")
	}
	return files
}

// Title names a process by what it runs: worker.py, not python3.
func Title(p *incident.Process) string {
	if e := entryOf(p); e.name != "" && len(p.Args) > 1 {
		return path.Base(e.name)
	}
	return p.Program()
}
